use std::collections::BTreeMap;

/// A fault in the XML that the reader worked around.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Repair {
    ControlCharacter,
    TextBeforeStart,
    TextAfterEnd,
    BareAmpersand,
    HtmlEntity,
    BareLessThan,
    BadAttribute,
    UndeclaredPrefix,
    UnclosedElement,
    StrayEndTag,
}

/// The offset of the first repair of each kind.
pub(super) type Repairs = BTreeMap<Repair, usize>;
