/** Values that are made on first use, and disposed of when the last user lets go. */
export class Shared<Key, Value extends { dispose(): void }> {
  readonly #entries = new Map<Key, { value: Value; users: number }>();

  acquire(key: Key, make: () => Value): Value {
    const entry = this.#entries.get(key) ?? { value: make(), users: 0 };
    this.#entries.set(key, entry);
    entry.users++;
    return entry.value;
  }

  release(key: Key): void {
    const entry = this.#entries.get(key);
    if (!entry || --entry.users > 0) return;
    this.#entries.delete(key);
    entry.value.dispose();
  }

  get(key: Key): Value | undefined {
    return this.#entries.get(key)?.value;
  }
}
