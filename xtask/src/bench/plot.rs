//! A chart of paired bars, as SVG.

const WIDTH: usize = 760;
const LEFT: usize = 180;
const LONGEST: f64 = 470.0;
const TOP: usize = 56;
const ROW: usize = 36;
const OURS: &str = "#1b7f5c";
const THEIRS: &str = "#8a93a3";

pub(super) struct Row {
    pub(super) label: String,
    pub(super) ours: f64,
    pub(super) theirs: f64,
}

/// All rows share one linear scale. The texts must hold no markup.
pub(super) fn bars(title: &str, peer: &str, rows: &[Row]) -> String {
    let height = TOP + ROW * rows.len() + 8;
    let scale = LONGEST / rows.iter().map(|row| row.ours.max(row.theirs)).fold(0.0, f64::max);
    let bar = |y: usize, value: f64, colour: &str, note: &str| {
        let length = value * scale;
        let (text_x, text_y) = (LEFT as f64 + length + 6.0, y + 11);
        format!(
            r#"<rect x="{LEFT}" y="{y}" width="{length:.1}" height="13" fill="{colour}"/><text x="{text_x:.1}" y="{text_y}">{value:.2}{note}</text>"#
        )
    };
    let mut lines = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" font-family="sans-serif" font-size="12">"#
        ),
        format!(r#"<rect width="{WIDTH}" height="{height}" fill="white"/>"#),
        format!(r#"<text x="{LEFT}" y="22" font-size="15" font-weight="bold">{title}</text>"#),
        format!(r#"<text x="{LEFT}" y="42" fill="{OURS}">■ Renew</text>"#),
        format!(r#"<text x="{}" y="42" fill="{THEIRS}">■ {peer}</text>"#, LEFT + 80),
    ];
    for (at, Row { label, ours, theirs }) in rows.iter().enumerate() {
        let (x, y) = (LEFT - 8, TOP + ROW * at);
        lines.push(format!(r#"<text x="{x}" y="{}" text-anchor="end">{label}</text>"#, y + 18));
        lines.push(bar(y, *ours, OURS, &format!(" ({:.1}×)", theirs / ours)));
        lines.push(bar(y + 14, *theirs, THEIRS, ""));
    }
    lines.join("\n") + "\n</svg>\n"
}
