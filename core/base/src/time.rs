//! Times in whole seconds of UTC, as the JSON contract and pages show them.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use jiff::civil::{Date, DateTime};
use jiff::tz::Offset;
use jiff::{Span, SpanRelativeTo, Timestamp};
use rusqlite::types::{Assign, FromSql, FromSqlResult, ToSql, ValueRef};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Prints as `2026-11-03T09:14:07Z`, and is stored in SQLite as seconds since 1970.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
pub struct Time(#[schemars(with = "String", extend("format" = "date-time"))] Timestamp);

impl Time {
    pub fn now() -> Self {
        Self::from_seconds(Timestamp::now().as_second())
    }

    /// When a file or folder was last changed, if it exists.
    pub fn of_file(path: &Path) -> Option<Self> {
        Some(Self::from_seconds(
            Timestamp::try_from(crate::files::modified(path)?).ok()?.as_second(),
        ))
    }

    /// A number outside the calendar, as a damaged commit may hold, gives 1970.
    pub fn from_seconds(seconds: i64) -> Self {
        Self(Timestamp::from_second(seconds).unwrap_or_default())
    }

    pub fn seconds(self) -> i64 {
        self.0.as_second()
    }

    /// `2026-11-03`.
    pub fn date(self) -> String {
        self.0.strftime("%F").to_string()
    }

    /// `20261103T091407Z`, for file names.
    pub fn compact(self) -> String {
        self.0.strftime("%Y%m%dT%H%M%SZ").to_string()
    }
}

/// Takes `30m`, `2h`, `1d`, `1h 30m` and the like.
pub fn seconds_in(span: &str) -> Option<i64> {
    let duration = span.parse::<Span>().ok()?.to_duration(SpanRelativeTo::days_are_24_hours());
    duration.ok().map(|duration| duration.as_secs())
}

/// A name with the present time in it, or the first later time whose name is not taken.
pub fn free_name<T>(name: impl Fn(String) -> T, is_taken: impl Fn(&T) -> bool) -> T {
    let mut time = Time::now();
    loop {
        let name = name(time.compact());
        if !is_taken(&name) {
            return name;
        }
        time = Time::from_seconds(time.seconds() + 1);
    }
}

/// Other ways to write a day. A text must mean the same day in every one that fits it.
const DAY_SPELLINGS: [&str; 13] = [
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%Y-%m-%d",
    "%d.%m.%Y",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d-%m-%Y",
    "%d-%b-%Y",
    "%d %B %Y",
    "%d %b %Y",
    "%B %d, %Y",
    "%b %d, %Y",
    "%A, %B %d, %Y",
];
const CLOCK_SPELLINGS: [&str; 5] = ["", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"];

impl FromStr for Time {
    type Err = String;

    /// Takes a time as people write it. Without a zone it is UTC.
    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let in_utc = |civil: DateTime| Offset::UTC.to_timestamp(civil).ok();
        let standard = (text.parse::<Timestamp>().ok())
            .or_else(|| in_utc(text.trim_end_matches(" UTC").parse().ok()?))
            .or_else(|| yaml_timestamp(text))
            .or_else(|| jiff::fmt::rfc2822::parse(text).ok().map(|zoned| zoned.timestamp()));
        let mut readings: Vec<Timestamp> = standard.into_iter().collect();
        if readings.is_empty() {
            let formats = DAY_SPELLINGS
                .iter()
                .flat_map(|day| CLOCK_SPELLINGS.map(|clock| format!("{day}{clock}")));
            // `%Y` also takes two digits, which would turn 03/11/26 into the year 3.
            let plausible = |civil: &DateTime| civil.date() >= Date::constant(1000, 1, 1);
            let civil = formats.filter_map(|format| DateTime::strptime(format, text).ok());
            readings.extend(civil.filter(plausible).filter_map(in_utc));
            readings.dedup();
        }
        match readings[..] {
            [time] => Ok(Self::from_seconds(time.as_second())),
            [] => Err(format!("`{text}` is not a date; write it as YYYY-MM-DD")),
            _ => {
                Err(format!("`{text}` may put the day or the month first; write it as YYYY-MM-DD"))
            }
        }
    }
}

/// YAML also allows single digits, several spaces, and a space before the zone: `2026-1-3 9:14:07 -5`.
fn yaml_timestamp(text: &str) -> Option<Timestamp> {
    let (day, rest) = text.split_once(['T', 't', ' ', '\t'])?;
    let (clock, zone) = rest.split_at(rest.find(['Z', 'z', '+', '-']).unwrap_or(rest.len()));
    let clock = clock.trim();
    let whole_seconds = clock
        .split_once('.')
        .filter(|(_, fraction)| fraction.bytes().all(|it| it.is_ascii_digit()));
    let clock = whole_seconds.map_or(clock, |(clock, _)| clock);
    let civil = DateTime::strptime("%Y-%m-%d %H:%M:%S", format!("{day} {clock}")).ok()?;
    let offset = match zone.split_at_checked(1) {
        None | Some(("Z" | "z", "")) => "Z".to_owned(),
        Some((sign, digits)) if digits.split(':').next()?.len() == 1 => format!("{sign}0{digits}"),
        Some(_) => zone.to_owned(),
    };
    format!("{civil}{offset}").parse().ok().filter(|_| civil.year() >= 1000)
}

impl fmt::Display for Time {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl ToSql for Time {
    fn to_sql(&self, target: Assign) -> rusqlite::Result<()> {
        self.seconds().to_sql(target)
    }
}

impl FromSql for Time {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        value.as_i64().map(Self::from_seconds)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_day_in_many_spellings() {
        for text in [
            "2026-11-23",
            "2026-11-23T09:14:07.123+01:00",
            "2026-11-23 09:14",
            "2026/11/23",
            "23.11.2026",
            "23/11/2026",
            "11/23/2026 9:14 AM",
            "23 November 2026",
            "Nov 23, 2026",
            "2026-11-23 09:14:07 +0100",
            "Mon, 23 Nov 2026 09:14:07 +0000",
        ] {
            assert_eq!(text.parse::<Time>().map(Time::date).as_deref(), Ok("2026-11-23"), "{text}");
        }
    }

    #[test]
    fn every_form_of_a_yaml_timestamp() {
        for text in [
            "2026-01-03T08:14:07Z",
            "2026-01-03t09:14:07.10+01:00",
            "2026-01-03 09:14:07 +01:00",
            "2026-1-3   3:14:07.10 -5",
            "2026-1-3\t13:44:07 +5:30",
            "2026-01-03 8:14:07. Z",
            "2026-1-3 8:14:07.25",
        ] {
            let time = text.parse::<Time>().map(|time| time.to_string());
            assert_eq!(time.as_deref(), Ok("2026-01-03T08:14:07Z"), "{text}");
        }
    }

    #[test]
    fn an_ambiguous_day_is_named() {
        assert!("03/11/2026".parse::<Time>().unwrap_err().contains("day or the month"));
        assert!("03/11/26".parse::<Time>().is_err());
    }
}
