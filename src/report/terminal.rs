//! The report on one screen.

pub use super::tables::Table;

use super::tables::{self, SHARES_NOTE};
use super::{Report, figure};

impl std::fmt::Display for Table {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if !self.title.is_empty() {
            writeln!(f, "{}", self.title)?;
        }
        let widths: Vec<usize> = (0..self.rows[0].len())
            .map(|column| self.rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0))
            .collect();
        for row in &self.rows {
            let cells: String =
                row.iter().zip(&widths).map(|(cell, width)| format!("{:width$}  ", cell.replace('\n', " "))).collect();
            writeln!(f, "{}", cells.trim_end())?;
        }
        Ok(())
    }
}

pub fn render(report: &Report) -> String {
    let (data, headline) = (&report.data, report.headline());
    let mut lines = vec![format!("{}: {}", data.source, data.sentence())];
    lines.extend(data.time_sentence());
    if data.simulated {
        lines.push("These people are simulated. For real recordings: har eval --data uci-hapt".into());
    }
    lines.push(format!("\n{}{SHARES_NOTE}\n", tables::scores(report)));
    lines.extend(Some(tables::pairs(report, 3)).filter(|pairs| pairs.rows.len() > 1).map(|pairs| pairs.to_string()));
    lines.extend(tables::hardest(headline).map(|person| {
        format!(
            "Hardest person: {}, macro-F1 {} on {} rows",
            person.subject,
            figure(Some(person.macro_f1)),
            person.rows
        )
    }));
    lines.push(format!("Evidence: {}\n", tables::evidence(headline)));
    lines.extend(tables::extras(report, 5).iter().map(Table::to_string));
    lines.join("\n")
}
