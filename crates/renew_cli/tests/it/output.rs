//! How every command writes its output.

use std::fs::{self, Permissions};
use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::thread;

use tempfile::TempDir;

use crate::files::{paths, renew, succeed};

/// Each command that writes a file from `a.usda`, and the name that it is given.
const WRITERS: [(&str, &str); 3] =
    [("export", "out.usda"), ("edit", "out.usda"), ("draw --size=64x64", "out.png")];

fn folder_of(layers: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in layers {
        let file = folder.path().join(name);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, format!("#usda 1.0\n{text}\n")).unwrap();
    }
    folder
}

fn ball() -> TempDir {
    folder_of(&[("a.usda", "def Sphere 'Ball' {}")])
}

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

/// Runs a line of shell in which `renew` is the binary.
fn shell(folder: &Path, line: &str) -> Output {
    let (mut shell, line) = (Command::new("sh"), line.replace("renew", r#""$0""#));
    shell.current_dir(folder).args(["-c", &line, env!("CARGO_BIN_EXE_renew")]).output().unwrap()
}

/// Returns each regular file in and below `folder`, with its contents.
fn contents(folder: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        match entry.file_type().unwrap() {
            kind if kind.is_dir() => files.extend(contents(&entry.path())),
            kind if kind.is_file() => files.push((entry.path(), fs::read(entry.path()).unwrap())),
            _ => {}
        }
    }
    files.sort();
    files
}

/// Asserts that a line of shell fails, says `cause`, and changes nothing. Returns its messages.
#[track_caller]
fn refused(folder: &Path, line: &str, cause: &str) -> String {
    let before = contents(folder);
    let output = shell(folder, line);
    let message = String::from_utf8_lossy(&output.stderr).into_owned();
    assert!(output.status.code() == Some(1) && message.contains(cause), "{line}: {output:?}");
    assert_eq!(contents(folder), before, "{line}");
    message
}

/// A scene in `proj`, and a link `cur` to `proj/shots`.
fn project() -> TempDir {
    let root = "(subLayers = [@./base.usda@, @./gone.usda@])
        def 'Car' (variantSets = 'v') { variantSet 'v' = { 'off' (payload = @./off.usda@) {} } }";
    let folder = folder_of(&[
        ("proj/a.usda", root),
        ("proj/base.usda", "def 'Base' { asset paint = @./paint.<UDIM>.png@ }"),
        ("proj/off.usda", "(subLayers = [@./shots/deep.usda@])"),
        ("proj/shots/deep.usda", "def 'Deep' { asset map = @./map.png@ }"),
        ("proj/shots/map.png", ""),
        ("proj/paint.1002.png", ""),
    ]);
    symlink("proj/shots", folder.path().join("cur")).unwrap();
    folder
}

#[test]
fn no_output_replaces_a_file_that_the_scene_names() {
    let folder = project();
    let here = folder.path();
    fs::hard_link(here.join("proj/base.usda"), here.join("twin.usda")).unwrap();
    let layers = "proj/a.usda cur/../a.usda twin.usda proj/gone.usda proj/off.usda cur/deep.usda";
    for source in ["cur/../a.usda", "proj/a.usda"] {
        for (command, outputs) in
            [("export", layers), ("edit", layers), ("draw", "cur/map.png proj/paint.1002.png")]
        {
            for output in words(outputs) {
                let line = format!("renew {command} {source} -o {output}");
                refused(here, &line, &format!("{output}: "));
            }
        }
    }
    refused(here, "renew export proj/a.usda -o /dev/stdout >> twin.usda", "/dev/stdout: ");
}

#[test]
fn an_edit_finds_its_source_however_the_two_are_linked() {
    let folder = project();
    let here = folder.path();
    symlink("proj/shots/linked.usda", here.join("link.usda")).unwrap();
    for source in ["cur/../a.usda", "proj/a.usda"] {
        for output in ["out.usda", "cur/out.usda", "cur/../out.usda", "link.usda"] {
            succeed(here, &["edit", source, "-o", output, "--remove", "/Car"]);
            let real = here.join(output).canonicalize().unwrap();
            assert_eq!([output, real.to_str().unwrap()].map(|it| paths(here, it)), ["/Base"; 2]);
        }
    }
    assert!(here.join("link.usda").is_symlink());
    assert!(fs::read_to_string(here.join("proj/out.usda")).unwrap().contains("@./a.usda@"));
    refused(here, "renew edit /dev/stdin -o out.usda < proj/base.usda", "by its own name");
}

#[test]
fn a_full_disk_leaves_the_old_file() {
    for (command, output) in WRITERS {
        let folder = ball();
        fs::write(folder.path().join(output), "old").unwrap();
        let line = format!("ulimit -f 0; exec renew {command} a.usda -o {output}");
        refused(folder.path(), &line, &format!("{output}: File too large"));
    }
}

#[test]
fn a_read_only_file_stays_and_any_other_keeps_its_permissions() {
    for (command, output) in WRITERS {
        let folder = ball();
        let (here, file) = (folder.path(), folder.path().join(output));
        let line = format!("umask 027; renew {command} a.usda -o {output}");
        let mode = || file.metadata().unwrap().permissions().mode() & 0o777;
        assert!(shell(here, &line).status.success());
        assert_eq!(mode(), 0o640);

        fs::write(&file, "old").unwrap();
        fs::set_permissions(&file, Permissions::from_mode(0o444)).unwrap();
        refused(here, &line, &format!("{output}: the file is read-only"));
        fs::set_permissions(&file, Permissions::from_mode(0o606)).unwrap();
        assert!(shell(here, &line).status.success());
        assert!(mode() == 0o606 && fs::read(&file).unwrap() != b"old");
    }
}

#[test]
fn a_name_may_be_as_long_as_the_system_allows() {
    let (folder, name) = (ball(), "n".repeat(250) + ".usda");
    succeed(folder.path(), &["export", "a.usda", "-o", &name]);
    assert_eq!(paths(folder.path(), &name), "/Ball");
}

#[test]
fn pipes_and_descriptors_are_written_to_and_not_replaced() {
    for (command, output) in [WRITERS[0], WRITERS[2]] {
        let folder = ball();
        let here = folder.path();
        succeed(here, &words(&format!("{command} a.usda -o {output}")));
        let want = fs::read(here.join(output)).unwrap();
        assert_eq!(renew(here, &words(&format!("{command} a.usda -o /dev/stdout"))).stdout, want);

        shell(here, &format!("echo first > log; renew {command} a.usda -o /dev/stdout >> log"));
        assert_eq!(fs::read(here.join("log")).unwrap(), [b"first\n", &want[..]].concat());

        let fifo = here.join("fifo");
        assert!(shell(here, "mkfifo fifo").status.success());
        let reader = thread::spawn(|| fs::read(fifo).unwrap());
        succeed(here, &words(&format!("{command} a.usda -o fifo")));
        assert_eq!(reader.join().unwrap(), want);
        assert!(here.join("fifo").metadata().unwrap().file_type().is_fifo());
    }
    let folder = ball();
    shell(folder.path(), "mkdir far; renew edit a.usda -o /dev/stdout | cat > far/b.usda");
    assert_eq!(paths(folder.path(), "far/b.usda"), "/Ball");
}

#[test]
fn an_output_whose_reader_has_left_is_no_failure() {
    for (command, _) in WRITERS {
        let (folder, (reader, writer)) = (ball(), std::io::pipe().unwrap());
        drop(reader);
        let mut renew = Command::new(env!("CARGO_BIN_EXE_renew"));
        renew.current_dir(&folder).args(words(&format!("{command} a.usda -o /dev/fd/1")));
        let output = renew.stdout(writer).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_failing_stdout_is_blamed_and_not_the_scene() {
    let folder = ball();
    for command in ["tree a.usda", "tree a.usda --json", "serve a.usda", "--help"] {
        let line = format!("renew {command} > /dev/full");
        let message = refused(folder.path(), &line, "error: cannot write to stdout: No space");
        assert!(!message.contains("a.usda"), "{message}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_signal_in_the_middle_of_a_write_leaves_nothing_behind() {
    let cubes: String = (0..10_000).map(|n| format!("def Cube 'C{n}' {{}}\n")).collect();
    let folder = folder_of(&[("a.usda", &cubes)]);
    let out = folder.path().canonicalize().unwrap().join("out");
    fs::create_dir(&out).unwrap();
    for signal in ["TERM", "INT", "KILL"] {
        fs::write(out.join("b.usda"), "old").unwrap();
        let mut export = Command::new(env!("CARGO_BIN_EXE_renew"));
        export.current_dir(&folder).args(words("export a.usda -o out/b.usda"));
        let mut export = export.spawn().unwrap();
        let id = export.id();
        let is_writing = || {
            let open = fs::read_dir(format!("/proc/{id}/fd")).into_iter().flatten().flatten();
            open.filter_map(|it| it.path().read_link().ok()).any(|it| it.starts_with(&out))
        };
        while !is_writing() && export.try_wait().unwrap().is_none() {
            thread::yield_now();
        }
        if export.try_wait().unwrap().is_none() {
            shell(&out, &format!("kill -{signal} {id}"));
        }
        export.wait().unwrap();
        // On a busy machine the signal may come too late, and the file is then whole.
        let [(_, text)] = &contents(&out)[..] else { panic!("SIG{signal} left a file behind") };
        assert!(text == b"old" || paths(&out, "b.usda") == paths(&out, "../a.usda"));
    }
}
