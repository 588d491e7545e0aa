//! The flags that keep a job within bounds.

use jiff::civil::Time;
use jiff::{Timestamp, ToSpan, ZonedDateTime};
use octodeck_api::Bounds;

use crate::failure::Failure;

#[derive(clap::Args)]
pub(super) struct BoundFlags {
    /// Start no more than this many items
    #[arg(long, value_name = "N", conflicts_with = "stop")]
    max_items: Option<usize>,
    /// Stop once the agents report this cost, in dollars
    #[arg(long, value_name = "DOLLARS", value_parser = dollars, conflicts_with = "stop")]
    max_cost: Option<f64>,
    /// Stop when this machine's clock next shows this time, such as 07:00
    #[arg(long, value_name = "HH:MM", value_parser = time_of_day, conflicts_with = "stop")]
    until: Option<Time>,
}

impl BoundFlags {
    pub(super) fn bounds(&self) -> anyhow::Result<Bounds> {
        let until = self.until.map(|time| next_time(time, &ZonedDateTime::now())).transpose()?;
        Ok(Bounds {
            max_items: self.max_items,
            max_cost: self.max_cost,
            until: until.map(|at| at.to_string()),
        })
    }
}

/// Watching a job that is under way would let it pass a bound that the caller has just asked for.
pub(super) fn ensure_kept(asked: &Bounds, in_force: &Bounds) -> Result<(), Failure> {
    fn differs<T: PartialEq>(asked: Option<T>, in_force: Option<T>) -> bool {
        asked.is_some() && asked != in_force
    }
    let until = |bounds: &Bounds| bounds.until.as_deref()?.parse::<Timestamp>().ok();
    if differs(asked.max_items, in_force.max_items)
        || differs(asked.max_cost, in_force.max_cost)
        || differs(until(asked), until(in_force))
    {
        let message = "This list is already being worked through, with other bounds.";
        return Err(Failure::new(message, "To change them, run it with --stop first."));
    }
    Ok(())
}

fn dollars(text: &str) -> Result<f64, &'static str> {
    let amount = text.trim_start_matches('$').parse::<f64>().ok();
    amount.filter(|amount| amount.is_finite() && *amount > 0.0).ok_or("give an amount above 0, such as 12.50")
}

fn time_of_day(text: &str) -> Result<Time, &'static str> {
    Time::strptime("%H:%M", text).map_err(|_| "give a time on the 24-hour clock, such as 07:00 or 23:30")
}

fn next_time(time: Time, now: &ZonedDateTime) -> Result<Timestamp, jiff::Error> {
    let day = if time > now.time() { now.date() } else { now.date().checked_add(1.day())? };
    Ok(day.to_datetime(time).to_zoned_datetime(now.time_zone().clone())?.timestamp())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_that_has_passed_today_means_tomorrow_even_when_the_clocks_change() {
        let berlin = jiff::tz::TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap();
        let evening = jiff::civil::date(2027, 3, 27).at(22, 0, 0, 0).to_zoned_datetime(berlin).unwrap();
        let next = |text| next_time(time_of_day(text).unwrap(), &evening).unwrap().to_string();
        assert_eq!(next("7:00"), "2027-03-28T05:00:00Z");
        assert_eq!(next("23:30"), "2027-03-27T22:30:00Z");
        assert!(["7", "7am", "25:00", ""].iter().all(|text| time_of_day(text).is_err()));
    }
}
