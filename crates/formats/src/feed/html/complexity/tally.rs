//! Takes the place of an HTML parser's tree, and only counts what is put into it.

use std::borrow::Cow;
use std::cell::Cell;
use std::rc::Rc;

use html5ever::tendril::StrTendril;
use html5ever::tree_builder::{ElementFlags, NodeOrText, QuirksMode, TreeSink};
use html5ever::{Attribute, QualName, local_name, ns};

/// What an element, a comment or a run of text takes in the tree, beside its own bytes.
const NODE_BYTES: usize = 192;
/// The parser copies and sorts attributes to compare them.
const STEPS_PER_ATTRIBUTE: usize = 16;

/// <https://html.spec.whatwg.org/#formatting>
const FORMATTING: [&str; 14] = [
    "a", "b", "big", "code", "em", "font", "i", "nobr", "s", "small", "strike", "strong", "tt", "u",
];

#[derive(Default)]
pub(super) struct Tally {
    /// The sanitiser copies the base into each relative link.
    base_bytes: usize,
    pub tree_bytes: Cell<usize>,
    /// The length of all start tags, written out.
    pub tag_bytes: Cell<usize>,
    /// How often the parser has looked at an element or an attribute.
    pub steps: Cell<usize>,
    /// The nodes that the parser still holds.
    pub open_elements: Cell<usize>,
    /// The parser compares a new formatting element with all that are open.
    open_formatting: Cell<usize>,
    /// Their part of the steps for that.
    formatting_steps: Cell<usize>,
    /// The most steps that this could have taken for one element of the latest piece.
    costliest_comparison: Cell<usize>,
    /// Those of all `<html>` tags end up in one element.
    merged_attributes: Cell<usize>,
}

/// It lasts only while the parser holds it.
pub(super) struct Node<'a> {
    tally: &'a Tally,
    name: QualName,
    holds_html: bool,
    formatting_steps: usize,
    ends_in_text: Cell<bool>,
}

type Handle<'a> = Rc<Node<'a>>;

impl Tally {
    pub fn new(base_bytes: usize) -> Self {
        Self { base_bytes, ..Self::default() }
    }

    /// Only an element with a tag of its own is compared, and not one that is repeated.
    pub fn end_piece(&self, tags: usize) {
        add(&self.steps, self.costliest_comparison.take() * tags);
    }

    fn node(&self, name: QualName, holds_html: bool, formatting_steps: usize) -> Handle<'_> {
        add(&self.tree_bytes, NODE_BYTES);
        add(&self.open_elements, 1);
        add(&self.open_formatting, usize::from(formatting_steps > 0));
        add(&self.formatting_steps, formatting_steps);
        Rc::new(Node {
            tally: self,
            name,
            holds_html,
            formatting_steps,
            ends_in_text: false.into(),
        })
    }

    fn nameless_node(&self) -> Handle<'_> {
        self.node(QualName::new(None, ns!(), local_name!("")), false, 0)
    }

    fn count_attributes(&self, attributes: &[Attribute]) {
        for Attribute { name, value } in attributes {
            let links = match &*name.local {
                "href" | "src" | "poster" | "cite" => 1,
                "srcset" => value.split(',').count(),
                _ => 0,
            };
            let bytes = name.local.len() + value.len();
            add(&self.tag_bytes, bytes);
            // A list may have room for twice as many as it holds.
            add(&self.tree_bytes, 2 * size_of::<Attribute>() + bytes + links * self.base_bytes);
        }
    }

    fn count_text(&self, child: &NodeOrText<Handle<'_>>, joins_text: bool) {
        if let NodeOrText::AppendText(text) = child {
            add(&self.tree_bytes, text.len() + if joins_text { 0 } else { NODE_BYTES });
        }
    }
}

impl Drop for Node<'_> {
    fn drop(&mut self) {
        self.tally.open_elements.update(|open| open - 1);
        self.tally.open_formatting.update(|open| open - usize::from(self.formatting_steps > 0));
        self.tally.formatting_steps.update(|steps| steps - self.formatting_steps);
    }
}

fn add(count: &Cell<usize>, more: usize) {
    count.update(|count| count.saturating_add(more));
}

impl<'a> TreeSink for &'a Tally {
    type Handle = Handle<'a>;
    type Output = ();
    type ElemName<'b>
        = &'b QualName
    where
        Self: 'b;

    fn create_element(
        &self,
        name: QualName,
        attributes: Vec<Attribute>,
        flags: ElementFlags,
    ) -> Handle<'a> {
        add(&self.tag_bytes, name.local.len() + "<>".len());
        self.count_attributes(&attributes);
        let mut formatting_steps = 0;
        if FORMATTING.contains(&&*name.local) {
            let own_steps = attributes.len() * STEPS_PER_ATTRIBUTE;
            let steps = self.formatting_steps.get() + own_steps * self.open_formatting.get();
            self.costliest_comparison.update(|most| most.max(steps));
            formatting_steps = 1 + own_steps;
        }
        self.node(name, flags.mathml_annotation_xml_integration_point, formatting_steps)
    }

    fn add_attrs_if_missing(&self, _: &Handle<'a>, attributes: Vec<Attribute>) {
        self.count_attributes(&attributes);
        add(&self.merged_attributes, attributes.len());
        add(&self.steps, self.merged_attributes.get() * STEPS_PER_ATTRIBUTE);
    }

    fn create_comment(&self, text: StrTendril) -> Handle<'a> {
        add(&self.tree_bytes, text.len());
        self.nameless_node()
    }

    fn create_pi(&self, _: StrTendril, data: StrTendril) -> Handle<'a> {
        self.create_comment(data)
    }

    fn append(&self, parent: &Handle<'a>, child: NodeOrText<Handle<'a>>) {
        let is_text = matches!(child, NodeOrText::AppendText(_));
        self.count_text(&child, parent.ends_in_text.replace(is_text));
    }

    fn append_before_sibling(&self, _: &Handle<'a>, child: NodeOrText<Handle<'a>>) {
        self.count_text(&child, false);
    }

    fn append_based_on_parent_node(
        &self,
        _: &Handle<'a>,
        _: &Handle<'a>,
        child: NodeOrText<Handle<'a>>,
    ) {
        self.count_text(&child, false);
    }

    fn elem_name<'b>(&'b self, node: &'b Handle<'a>) -> &'b QualName {
        add(&self.steps, 1);
        &node.name
    }

    fn same_node(&self, one: &Handle<'a>, other: &Handle<'a>) -> bool {
        add(&self.steps, 1);
        Rc::ptr_eq(one, other)
    }

    fn is_mathml_annotation_xml_integration_point(&self, node: &Handle<'a>) -> bool {
        node.holds_html
    }

    fn get_document(&self) -> Handle<'a> {
        self.nameless_node()
    }

    fn get_template_contents(&self, template: &Handle<'a>) -> Handle<'a> {
        template.clone()
    }

    fn finish(self) {}
    fn parse_error(&self, _: Cow<'static, str>) {}
    fn append_doctype_to_document(&self, _: StrTendril, _: StrTendril, _: StrTendril) {}
    fn set_quirks_mode(&self, _: QuirksMode) {}
    fn remove_from_parent(&self, _: &Handle<'a>) {}
    fn reparent_children(&self, _: &Handle<'a>, _: &Handle<'a>) {}
}
