//! Draws the times of the real edits as an SVG dot plot, on a logarithmic scale.

use super::real_edits::{Measured, Timing};

const WIDTH: f64 = 760.0;
const LEFT: f64 = 190.0;
const ROW: f64 = 22.0;
const TICKS: [&str; 6] = ["1 ms", "10 ms", "100 ms", "1 s", "10 s", "100 s"];

struct Series {
    name: &'static str,
    /// A shape around the origin. Shapes differ as well as colours, for readers who cannot tell colours apart.
    mark: &'static str,
    time: fn(&Timing) -> f64,
}

const SERIES: [Series; 4] = [
    Series {
        name: "after-edit note",
        mark: r##"<circle r="5" fill="#0072b2"/>"##,
        time: |timing| timing.note,
    },
    Series {
        name: "bare server",
        mark: r##"<path d="M0-7V7" stroke="#222" stroke-width="2"/>"##,
        time: |timing| timing.bare,
    },
    Series {
        name: "full proof, warm",
        mark: r##"<path d="M0-6L6 5H-6Z" fill="#009e73"/>"##,
        time: |timing| timing.warm,
    },
    Series {
        name: "batch checker",
        mark: r##"<path d="M-4-4H4V4H-4Z" fill="#d55e00"/>"##,
        time: |timing| timing.batch,
    },
];

pub(super) fn draw(groups: &[&Measured]) -> String {
    let x = |milliseconds: f64| LEFT + milliseconds.log10().clamp(0.0, 5.0) / 5.0 * (WIDTH - LEFT - 40.0);
    let mark = |series: &Series, x: f64, y: f64| {
        format!(r#"<g transform="translate({x:.1} {y})">{}</g>"#, series.mark)
    };
    let text = |x: f64, y: f64, style: &str, words: &str| {
        format!(r#"<text x="{x:.1}" y="{}" {style}>{words}</text>"#, y + 4.0)
    };
    let mut parts =
        vec![text(16.0, 20.0, r#"font-size="15" font-weight="bold""#, "Time from an edit to its errors")];
    for (index, series) in SERIES.iter().enumerate() {
        let left = LEFT + index as f64 * 140.0;
        parts.extend([mark(series, left, 48.0), text(left + 12.0, 48.0, "", series.name)]);
    }
    let mut y = 76.0;
    for group in groups {
        parts.push(text(
            16.0,
            y,
            r#"font-weight="bold""#,
            &format!("{}, {}", group.corpus, group.checker.title()),
        ));
        for timing in &group.timings {
            y += ROW;
            parts.push(text(28.0, y, "", &timing.edit));
            parts.push(format!(
                r##"<path d="M{:.1} {y}H{:.1}" stroke="#bbb"/>"##,
                x(timing.note),
                x(timing.batch)
            ));
            parts.extend(SERIES.iter().rev().map(|series| mark(series, x((series.time)(timing)), y)));
        }
        y += ROW + 6.0;
    }
    let grid = TICKS.iter().zip(0..).map(|(label, power)| {
        let x = x(10_f64.powi(power));
        format!(
            r##"<path d="M{x:.1} 66V{}" stroke="#e5e5e5"/>{}"##,
            y - 12.0,
            text(x, y, r#"text-anchor="middle""#, label)
        )
    });
    let parts: Vec<_> = grid.chain(parts).collect();
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {WIDTH} {}\" \
         font-family=\"sans-serif\" font-size=\"12\" fill=\"#222\">\n\
         <rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n{}\n</svg>\n",
        y + 20.0,
        parts.join("\n")
    )
}
