use super::names::Element;
use super::tag::Tag;

/// How many elements are open, of the kinds that change the meaning of what is in them.
#[derive(Default)]
pub(super) struct Nesting {
    templates: usize,
    svgs: usize,
    noscripts: usize,
    peripheries: usize,
}

impl Nesting {
    pub fn enter(&mut self, tag: &Tag) {
        if let Some(count) = self.count_of(tag.element) {
            *count += usize::from(!tag.closes_itself);
        }
    }

    pub fn leave(&mut self, element: Element) {
        if let Some(count) = self.count_of(element) {
            *count = count.saturating_sub(1);
        }
    }

    pub fn in_template(&self) -> bool {
        self.templates > 0
    }

    pub fn in_svg(&self) -> bool {
        self.svgs > 0
    }

    pub fn in_noscript(&self) -> bool {
        self.noscripts > 0
    }

    /// In a menu, a sidebar, a dialog or the like.
    pub fn in_periphery(&self) -> bool {
        self.peripheries > 0
    }

    fn count_of(&mut self, element: Element) -> Option<&mut usize> {
        match element {
            Element::Template => Some(&mut self.templates),
            Element::Svg => Some(&mut self.svgs),
            Element::Noscript => Some(&mut self.noscripts),
            Element::Periphery | Element::Dialog => Some(&mut self.peripheries),
            _ => None,
        }
    }
}
