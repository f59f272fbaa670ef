use dom_query::NodeRef;

/// How much text an element has, without its white space.
pub(super) fn bytes_in(node: &NodeRef) -> usize {
    node.text().split_whitespace().map(str::len).sum()
}
