//! One thing that can be set, and the values that it takes.

use crate::{Error, Result};

/// A value is a number, or the index of a choice. A position is a value's place from 0 to 1.
#[derive(Clone, Debug)]
pub(crate) struct Dimension {
    pub name: String,
    pub kind: Kind,
}

#[derive(Clone, Debug)]
pub(crate) enum Kind {
    Number {
        low: f64,
        high: f64,
        log: bool,
        whole: bool,
    },
    /// If every choice is a number, `numbers` has them, and both ascend.
    Choice {
        labels: Vec<String>,
        numbers: Option<Vec<f64>>,
    },
}

/// Whole numbers are exact up to here.
const LARGEST_WHOLE: f64 = 9e15;

impl std::str::FromStr for Dimension {
    type Err = Error;

    fn from_str(spec: &str) -> Result<Self> {
        let fault = |problem: &str| Error::Usage(format!("cannot read --space '{spec}': {problem}"));
        let forms = "write name=0..1, name=1e-5..0.1:log, name=1..8:int or name=a,b,c";
        let (name, values) =
            spec.split_once('=').filter(|(name, _)| !name.trim().is_empty()).ok_or_else(|| fault(forms))?;
        let kind = match values.split_once("..") {
            Some((low, rest)) if !values.contains(',') => Kind::between(low, rest),
            _ if values.split(',').any(|label| label.contains("..") && !label.contains('/')) => {
                Err("give one range for each name, with a decimal point, and put spaces between the names")
            }
            _ if values.contains(',') => Kind::among(values),
            _ => Err(forms),
        };
        Ok(Self { name: name.trim().into(), kind: kind.map_err(fault)? })
    }
}

fn number(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|value: &f64| value.is_finite())
}

impl Kind {
    fn between(low: &str, rest: &str) -> std::result::Result<Self, &'static str> {
        let mut parts = rest.split(':');
        let (low, high) = number(low).zip(parts.next().and_then(number)).ok_or("both ends must be numbers")?;
        let (mut log, mut whole) = (false, false);
        for flag in parts {
            match flag.trim().to_lowercase().as_str() {
                "log" => log = true,
                "int" => whole = true,
                _ => return Err("only :log and :int may follow a range"),
            }
        }
        match () {
            () if low >= high => Err("the first end must be below the second"),
            () if (high - low).is_infinite() => Err("the range is too wide"),
            () if log && low <= 0.0 => Err("a :log range must be above zero"),
            () if whole && [low, high].iter().any(|end| end.fract() != 0.0 || end.abs() > LARGEST_WHOLE) => {
                Err("an :int range must end in whole numbers of at most 15 digits")
            }
            () => Ok(Self::Number { low, high, log, whole }),
        }
    }

    fn among(list: &str) -> std::result::Result<Self, &'static str> {
        let mut labels: Vec<String> = list.split(',').map(|label| label.trim().to_owned()).collect();
        let numbers = |labels: &[String]| labels.iter().map(|label| number(label)).collect::<Option<Vec<_>>>();
        if numbers(&labels).is_some() {
            labels.sort_by(|a, b| number(a).unwrap_or(0.0).total_cmp(&number(b).unwrap_or(0.0)));
        }
        let numbers = numbers(&labels);
        if labels.iter().any(String::is_empty) {
            Err("a choice is empty")
        } else if (1..labels.len()).any(|at| {
            labels[..at].contains(&labels[at]) || numbers.as_ref().is_some_and(|numbers| numbers[at - 1] == numbers[at])
        }) {
            Err("a choice is listed twice")
        } else {
            Ok(Self::Choice { labels, numbers })
        }
    }
}

impl Dimension {
    /// How many values there are, unless they are continuous.
    pub fn count(&self) -> Option<f64> {
        match &self.kind {
            Kind::Number { low, high, whole, .. } => whole.then_some(high - low + 1.0),
            Kind::Choice { labels, .. } => Some(labels.len() as f64),
        }
    }

    /// The first of those values. The others follow in steps of 1.
    pub fn first(&self) -> f64 {
        if let Kind::Number { low, .. } = self.kind { low } else { 0.0 }
    }

    pub fn holds(&self, value: f64) -> bool {
        match (&self.kind, self.count()) {
            (&Kind::Number { low, high, .. }, None) => (low..=high).contains(&value),
            (_, count) => value.fract() == 0.0 && (0.0..count.unwrap_or(0.0)).contains(&(value - self.first())),
        }
    }

    /// The number of choices, if they have no order.
    pub fn unordered(&self) -> Option<usize> {
        if let Kind::Choice { labels, numbers: None } = &self.kind { Some(labels.len()) } else { None }
    }

    /// The ends of the line that positions are spread along. Each whole value owns the unit around it.
    fn line(&self) -> (f64, f64, bool) {
        let (low, high, log) = match (&self.kind, self.count()) {
            (&Kind::Number { low, high, log, .. }, None) => (low, high, log),
            (kind, count) => (
                self.first() - 0.5,
                self.first() + count.unwrap_or(1.0) - 0.5,
                matches!(kind, Kind::Number { log: true, .. }),
            ),
        };
        if log { (low.ln(), high.ln(), true) } else { (low, high, false) }
    }

    pub fn position(&self, value: f64) -> f64 {
        let (low, high, log) = self.line();
        ((if log { value.ln() } else { value }) - low) / (high - low)
    }

    /// The nearest value to a position. A continuous one has about six digits, which is as it will be written.
    pub fn value(&self, position: f64) -> f64 {
        let (start, end, log) = self.line();
        let along = start + position.clamp(0.0, 1.0) * (end - start);
        let exact = if log { along.exp() } else { along };
        match (&self.kind, self.count()) {
            (&Kind::Number { low, high, .. }, None) => {
                let size = if log { exact.min(high - low) } else { high - low };
                let places = (5.0 - size.log10().floor()).min(300.0) as i32;
                let unit = 10f64.powi(places.abs());
                let rounded = if places >= 0 { (exact * unit).round() / unit } else { (exact / unit).round() * unit };
                rounded.clamp(low, high) + 0.0
            }
            (_, count) => exact.round().clamp(self.first(), self.first() + count.unwrap_or(1.0) - 1.0) + 0.0,
        }
    }

    /// The number that a value stands for in a constraint.
    pub fn quantity(&self, value: f64) -> f64 {
        if let Kind::Choice { numbers: Some(numbers), .. } = &self.kind { numbers[value as usize] } else { value }
    }
}
