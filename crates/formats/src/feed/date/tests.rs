use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

macro_rules! formats {
    ($($name:ident: $($text:literal),+ => $expected:literal;)*) => {$(
        #[test]
        fn $name() {
            for text in [$($text),+] {
                assert_eq!(parse(text), Some($expected.parse().unwrap()), "{text}");
            }
        }
    )*};
}

formats! {
    rfc_822: "Tue, 03 Mar 2026 09:15:00 +0100", "3 Mar 26 08:15 GMT" => "2026-03-03T08:15:00Z";
    rfc_3339: "2026-03-04T09:15:00.123+01:00", "2026-03-04t08:15z" => "2026-03-04T08:15:00Z";
    month_before_day: "Tue, Mar 3 2026 09:15:00 +0100" => "2026-03-03T08:15:00Z";
    wrong_weekday_or_no_comma: "Fri 03 Mar 2026 08:15:00 UTC" => "2026-03-03T08:15:00Z";
    full_names: "Thursday, 3-September-2026 08:15:00 UT", "3 Sept. 2026 08:15" => "2026-09-03T08:15:00Z";
    named_zones: "3 Mar 2026 03:15 EST", "3 Mar 2026 10:15 CEST", "3 Mar 2026 13:45 IST" => "2026-03-03T08:15:00Z";
    offset_beside_a_name: "Tue Mar 03 2026 09:15:00 GMT+0100 (CET)", "3 Mar 2026 03:15 GMT-5" => "2026-03-03T08:15:00Z";
    year_last: "Tue Mar  3 08:15:00 2026", "Tue Mar 3 00:15:00 -0800 2026" => "2026-03-03T08:15:00Z";
    twelve_hours: "March 3rd, 2026 at 8:15 PM", "3/3/2026 8:15:00 p.m.", "Mar 3, 2026 - 8:15pm" => "2026-03-03T20:15:00Z";
    midnight: "3 Mar 2026 12:00 AM", "2026-03-02T24:00:00Z", "2026-03-02 23:59:60" => "2026-03-03T00:00:00Z";
    numbers_alone: "2026/03/04", "04.03.2026", "03/04/2026", "20260304", "2026-3-4Z" => "2026-03-04T00:00:00Z";
    day_that_cannot_be_a_month: "25/03/2026", "03-25-2026" => "2026-03-25T00:00:00Z";
    without_a_day: "2026-01", "2026", "January 2026" => "2026-01-01T00:00:00Z";
    without_separators: "20260303T091500+0100", "20260303081500" => "2026-03-03T08:15:00Z";
    unix_time: "1772525700", "1772525700000" => "2026-03-03T08:15:00Z";
    other_languages: "mar, 07 abr 2026 08:15", "Вт, 7 апреля 2026 08:15", "2026年4月7日 08:15" => "2026-04-07T08:15:00Z";
}

#[test]
fn what_is_no_date_is_not_made_into_one() {
    for text in [
        "",
        "yesterday",
        "3 days ago",
        "31 Feb 2026",
        "0001-01-01T00:00:00Z",
        "3 Mar",
        "2026-03-03T99:00",
    ] {
        assert_eq!(parse(text), None, "{text}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_moment_is_read_back(seconds in 0..4_000_000_000_i64, quarters in -48..56) {
        let zone = Offset::from_seconds(quarters * 900).unwrap().to_time_zone();
        let zoned = jiff::Timestamp::from_second(seconds).unwrap().to_zoned_datetime(zone);
        for format in ["%a, %d %b %Y %H:%M:%S %z", "%Y-%m-%dT%H:%M:%S%:z", "%B %d, %Y %I:%M:%S %p %z"] {
            let text = zoned.strftime(format).to_string();
            prop_assert_eq!(parse(&text), Some(Time::from_unix_seconds(seconds)), "{}", text);
        }
    }
}
