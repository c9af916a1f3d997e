//! The tables, and how each goal fared.

use crate::samples::format_number;

#[derive(Default)]
pub struct BenchReport {
    pub chart: Option<String>,
    goals: Vec<Vec<String>>,
    baseline_rows: Vec<Vec<String>>,
    sections: String,
}

#[derive(Clone, Copy)]
pub enum Goal {
    AtLeast(f64),
    AtMost(f64),
}

impl BenchReport {
    pub fn table(&mut self, title: &str, head: &[&str], rows: &[Vec<String>]) {
        self.sections += &format!("\n## {title}\n\n{}", table(head, rows));
    }

    /// `measured` is `None` if the peer is not installed, or if the platform does not give the reading.
    pub fn goal(&mut self, what: &str, goal: Goal, unit: &str, measured: Option<f64>) {
        let wanted = match goal {
            Goal::AtLeast(limit) => format!("at least {limit}{unit}"),
            Goal::AtMost(limit) => format!("at most {limit}{unit}"),
        };
        let row = match measured {
            Some(value) => {
                let verdict = if goal.is_met_by(value) { "holds" } else { "**missed**" };
                vec![what.into(), wanted, format!("{}{unit}", format_number(value)), verdict.into()]
            }
            None => vec![what.into(), wanted, "not measured".into(), String::new()],
        };
        self.goals.push(row);
    }

    /// Sets one of pct's readings beside the baseline's, if both were taken.
    pub fn beside_baseline(&mut self, what: &str, pct: Option<f64>, baseline: Option<f64>) {
        let Some(pct) = pct else { return };
        let Some(baseline) = baseline else { return };
        let change = format!("{:+.1}%", (pct / baseline - 1.0) * 100.0);
        self.baseline_rows.push(vec![what.into(), format_number(pct), format_number(baseline), change]);
    }

    pub fn markdown(&self, conditions: &str) -> String {
        let mut text = format!("# pct beside its peers\n\n{conditions}\n\nBrackets hold quartiles.\n\n");
        text += &table(&["Measure", "Goal", "Measured", ""], &self.goals);
        if !self.baseline_rows.is_empty() {
            text += "\n## Beside the baseline\n\nMore MB/s is better. Of all else, less is better.\n\n";
            text += &table(&["Measure", "pct", "Baseline", "Change"], &self.baseline_rows);
        }
        text + &self.sections
    }
}

impl Goal {
    fn is_met_by(self, value: f64) -> bool {
        match self {
            Self::AtLeast(limit) => value >= limit,
            Self::AtMost(limit) => value <= limit,
        }
    }
}

/// The table cell for a reading that the platform may not give.
pub fn number_cell(reading: Option<f64>) -> String {
    reading.map_or("–".into(), format_number)
}

/// The table cell for a count that the platform may not give.
pub fn count_cell(reading: Option<f64>) -> String {
    reading.map_or("–".into(), |count| count.to_string())
}

pub fn table(head: &[&str], rows: &[Vec<String>]) -> String {
    let rows: String = rows.iter().map(|row| format!("| {} |\n", row.join(" | "))).collect();
    format!("| {} |\n|{}\n{rows}", head.join(" | "), "---|".repeat(head.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_goal_holds_only_when_it_was_measured_and_reached() {
        let mut report = BenchReport::default();
        for measured in [Some(5.0), Some(3.0), Some(f64::NAN), None] {
            report.goal("speed", Goal::AtLeast(4.0), "x", measured);
        }
        report.goal("memory", Goal::AtMost(4.0), " MB", Some(5.0));
        let verdicts: Vec<&str> = report.goals.iter().map(|row| row[3].as_str()).collect();
        assert_eq!(verdicts, ["holds", "**missed**", "**missed**", "", "**missed**"]);
    }

    #[test]
    fn the_baseline_has_a_table_only_if_it_was_measured() {
        let mut report = BenchReport::default();
        report.beside_baseline("round trip", Some(3.0), None);
        assert!(!report.markdown("").contains("Baseline"));
        report.beside_baseline("round trip", Some(3.0), Some(4.0));
        assert!(report.markdown("").ends_with("|\n| round trip | 3.00 | 4.00 | -25.0% |\n"));
    }
}
