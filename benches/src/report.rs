//! The tables, and how each goal fared.

use crate::samples::figure;

#[derive(Default)]
pub struct Report {
    pub chart: Option<String>,
    goals: Vec<Vec<String>>,
    sections: String,
}

#[derive(Clone, Copy)]
pub enum Goal {
    AtLeast(f64),
    AtMost(f64),
}

impl Report {
    pub fn table(&mut self, title: &str, head: &[&str], rows: &[Vec<String>]) {
        self.sections += &format!("\n## {title}\n\n{}", table(head, rows));
    }

    /// `measured` is missing where the peer or the reading is.
    pub fn goal(&mut self, what: &str, goal: Goal, unit: &str, measured: Option<f64>) {
        let (wanted, holds) = match goal {
            Goal::AtLeast(limit) => (format!("at least {limit}{unit}"), measured.map(|value| value >= limit)),
            Goal::AtMost(limit) => (format!("at most {limit}{unit}"), measured.map(|value| value <= limit)),
        };
        let measured = measured.map_or("not measured".into(), |value| format!("{}{unit}", figure(value)));
        let verdict = holds.map_or("", |holds| if holds { "holds" } else { "**missed**" });
        self.goals.push(vec![what.into(), wanted, measured, verdict.into()]);
    }

    pub fn markdown(&self, conditions: &str) -> String {
        let goals = table(&["Measure", "Goal", "Measured", ""], &self.goals);
        format!("# pct beside its peers\n\n{conditions}\n\nBrackets hold quartiles.\n\n{goals}{}", self.sections)
    }
}

/// A reading that the platform may not have.
pub fn cell(reading: Option<f64>) -> String {
    reading.map_or("–".into(), figure)
}

/// The same for a whole number.
pub fn count(reading: Option<f64>) -> String {
    reading.map_or("–".into(), |count| count.to_string())
}

fn table(head: &[&str], rows: &[Vec<String>]) -> String {
    let rows: String = rows.iter().map(|row| format!("| {} |\n", row.join(" | "))).collect();
    format!("| {} |\n|{}\n{rows}", head.join(" | "), "---|".repeat(head.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_goal_holds_only_when_it_was_measured_and_reached() {
        let mut report = Report::default();
        for measured in [Some(5.0), Some(3.0), Some(f64::NAN), None] {
            report.goal("speed", Goal::AtLeast(4.0), "x", measured);
        }
        report.goal("memory", Goal::AtMost(4.0), " MB", Some(5.0));
        let verdicts: Vec<&str> = report.goals.iter().map(|row| row[3].as_str()).collect();
        assert_eq!(verdicts, ["holds", "**missed**", "**missed**", "", "**missed**"]);
    }
}
