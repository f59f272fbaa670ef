//! The names of months and time zones, in lower case.

/// How each month begins in English and in the European languages that servers use by mistake.
const MONTHS: [&[&str]; 12] = [
    &["jan", "jän", "ene", "gen", "sty", "янв", "ιαν"],
    &["feb", "fév", "fev", "lut", "фев", "φεβ"],
    &["mar", "mär", "már", "mrz", "mrt", "maa", "мар", "μαρ", "μάρ"],
    &["apr", "avr", "abr", "ápr", "kwi", "апр", "απρ"],
    &["may", "mai", "mag", "mei", "maj", "máj", "май", "мая", "μαι", "μαϊ", "μάι"],
    &["jun", "juin", "giu", "jún", "cze", "июн", "ιούν", "ιουν"],
    &["jul", "juil", "lug", "júl", "lip", "июл", "ιούλ", "ιουλ"],
    &["aug", "aoû", "aou", "ago", "sie", "авг", "αύγ", "αυγ"],
    &["sep", "set", "szep", "wrz", "сен", "σεπ"],
    &["oct", "okt", "ott", "out", "paź", "окт", "οκτ"],
    &["nov", "lis", "ноя", "νοέ", "νοε"],
    &["dec", "déc", "dez", "dic", "des", "gru", "дек", "δεκ"],
];

pub(super) fn month(word: &str) -> Option<i64> {
    let mut months = (1..).zip(MONTHS);
    months.find(|(_, starts)| starts.iter().any(|start| word.starts_with(start))).map(|(n, _)| n)
}

/// Minutes east of UTC. An ambiguous name has its meaning in RFC 822, else its commonest one.
pub(super) fn zone(word: &str) -> Option<i64> {
    let (hours, minutes) = match word {
        "hst" => (-10, 0),
        "akst" => (-9, 0),
        "pst" | "pt" | "akdt" => (-8, 0),
        "mst" | "mt" | "pdt" => (-7, 0),
        "cst" | "ct" | "mdt" => (-6, 0),
        "est" | "et" | "cdt" => (-5, 0),
        "ast" | "edt" => (-4, 0),
        "nst" => (-3, -30),
        "adt" | "brt" | "art" => (-3, 0),
        "ndt" => (-2, -30),
        "z" | "ut" | "utc" | "gmt" | "wet" => (0, 0),
        "cet" | "met" | "mez" | "bst" | "west" | "wat" => (1, 0),
        "cest" | "mest" | "mesz" | "eet" | "sast" => (2, 0),
        "eest" | "msk" | "eat" | "idt" => (3, 0),
        "msd" => (4, 0),
        "pkt" => (5, 0),
        "ist" => (5, 30),
        "ict" | "wib" => (7, 0),
        "hkt" | "sgt" | "pht" | "awst" => (8, 0),
        "jst" | "kst" => (9, 0),
        "acst" => (9, 30),
        "aest" => (10, 0),
        "acdt" => (10, 30),
        "aedt" => (11, 0),
        "nzst" => (12, 0),
        "nzdt" => (13, 0),
        _ => return None,
    };
    Some(hours * 60 + minutes)
}
