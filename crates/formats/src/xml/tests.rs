use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn tree(text: &str) -> Result<Tree<'_>, XmlError> {
    Tree::parse(text, &["r"], MAX_DEPTH)
}

/// The text of the root's child `a`, and the repairs.
fn read(text: &str) -> (String, Vec<Repair>) {
    let tree = tree(text).unwrap();
    let repairs = tree.repairs().into_iter().map(|(repair, _)| repair).collect();
    (tree.root().child("a").unwrap().text().into_owned(), repairs)
}

macro_rules! quirks {
    ($($name:ident: $input:expr => $text:expr, [$($repair:ident),*];)*) => {$(
        #[test]
        fn $name() {
            assert_eq!(read($input), ($text.to_owned(), vec![$(Repair::$repair),*]));
        }
    )*};
}

quirks! {
    well_formed_xml_needs_no_repair:
        "<?xml version='1.0'?>\n<r b = '>'><a>1<!-- <a> --> &lt;<![CDATA[&lt;]]><br></br></a></r><!---->"
        => "1 <&lt;", [];
    blank_line_before_the_declaration: "\n<?xml version='1.0'?><r><a>1</a></r>" => "1", [TextBeforeStart];
    warning_before_the_root: "<br /><b>Warning</b>: x<r><a>1</a></r>" => "1", [TextBeforeStart];
    script_after_the_root: "<r><a>1</a></r><script>x</script>" => "1", [TextAfterEnd];
    control_characters: "<r><a>1\0\x0b\u{9b}2&#27;&#0;</a></r>" => "12", [ControlCharacter];
    bare_ampersand: "<r><a>R&D ?a&copy=1 &what;</a></r>" => "R&D ?a&copy=1 &what;", [BareAmpersand];
    html_entity: "<r><a>&eacute;&hellip;</a></r>" => "é…", [HtmlEntity];
    windows_code_as_a_reference: "<r><a>&#146;&#X41;&#xD800;</a></r>" => "’A\u{fffd}", [];
    bare_less_than: "<r><a>1 < 2 <3 <x y</a></r>" => "1 < 2 <3 <x y", [BareLessThan];
    address_in_angle_brackets: "<r><a>Editor <editor@example.org></a></r>" => "Editor <editor@example.org>", [BareLessThan];
    unquoted_attribute: "<r><a b=c d>1</a></r>" => "1", [BadAttribute];
    missing_closing_quote: "<r><b><i x=\"1>2</b><a y=\"3\">4</a></r>" => "4", [BareLessThan];
    undeclared_prefix: "<r><x:a>1</x:a><a>2</a></r>" => "2", [UndeclaredPrefix];
    unclosed_field_before_its_siblings: "<r><b c='d'><a>1</a></r>" => "1", [UnclosedElement];
    unclosed_field_keeps_its_own_text: "<r><a>1<b>2</b></r>" => "1", [UnclosedElement];
    stray_end_tag: "<r><a>1</p>2</a></r>" => "12", [StrayEndTag];
    end_tag_in_another_case: "<r><A>1</a></R>" => "1", [];
    last_tag_without_its_bracket: "<r><a>1</a></r\n" => "1", [UnclosedElement];
    internal_entities:
        "<!DOCTYPE r [<!ENTITY x '<a>&y;</a>'> <!ENTITY y \"1&#50;\">]><r>&x;</r>" => "12", [];
    unused_external_entities:
        "<!DOCTYPE r SYSTEM 'r.dtd' [<!ENTITY % p PUBLIC 'a' 'b'> %p; ]><r><a>1</a></r>" => "1", [];
}

#[test]
fn curly_quotes_around_a_value() {
    let tree = tree("<r a=“1” b=”2”/>").unwrap();
    assert_eq!(["a", "b"].map(|name| tree.root().attribute(name).unwrap()), ["1", "2"]);
}

#[test]
fn a_prefix_is_bound_only_within_its_element() {
    let tree = tree("<r xmlns:p='urn:x'><p:a xmlns:p='http://www.w3.org/2005/Atom'/><p:a/></r>");
    assert_eq!(tree.unwrap().root().named(Namespace::Atom, "a").count(), 1);
}

#[test]
fn a_repair_has_its_line() {
    assert_eq!(tree("<r>\n<a>\n&</a></r>").unwrap().repairs(), [(Repair::BareAmpersand, 3)]);
}

#[test]
fn nesting_is_read_up_to_the_limit() {
    let nested = |depth: usize| format!("<r>{}</r>", "<a>".repeat(depth - 1));
    assert!(tree(&nested(MAX_DEPTH)).is_ok());
    assert_eq!(tree(&nested(MAX_DEPTH + 1)).unwrap_err(), XmlError::TooDeep(MAX_DEPTH));
    assert!(tree(&format!("<r>{}</r>", "<br>".repeat(1000))).is_ok());
}

#[test]
fn entities_that_swell_or_loop_are_refused() {
    let tenfold = |n: u8| format!("<!ENTITY e{n} '{}'>", format!("&e{};", n - 1).repeat(10));
    let swelling: String = (1..=12).map(tenfold).collect();
    let wide = format!("<!ENTITY e1 '{}'><!ENTITY e12 '{}'>", "x".repeat(9999), "&e1;".repeat(999));
    for entities in [&swelling, &wide, "<!ENTITY e12 '&e12;'>"] {
        let text = format!("<!DOCTYPE r [<!ENTITY e0 ''>{entities}]><r>&e12;</r>");
        assert_eq!(tree(&text).unwrap_err(), XmlError::EntityExpansion);
    }
}

#[test]
fn an_external_entity_is_refused() {
    let text = "<!DOCTYPE r [<!ENTITY x SYSTEM 'notes.txt'>]><r>&x;</r>";
    assert_eq!(tree(text).unwrap_err(), XmlError::ExternalEntity("x".into()));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn tokens_cover_any_text_and_any_tree_can_be_read(
        soup in r#"(<|</|>|/>|<!|<\?|<!--|-->|<!\[CDATA\[|\]\]>|<a|<r>|</a>|<item>|é|“|[ ="'&;#:/1]){0,40}"#
    ) {
        let text = format!("<r>{soup}");
        prop_assert_eq!(Lexer::new(&text).map(|(_, span)| &text[span]).collect::<String>(), &*text);
        let tree = tree(&text).unwrap();
        tree.repairs();
        for element in tree.root().children() {
            prop_assert!(element.text().len() < text.len());
            _ = (element.attribute("a"), element.escaped_html());
        }
    }
}
