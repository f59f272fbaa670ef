//! The words of some HTML. Titles are hashed, so databases depend on what this gives.

use html5gum::emitters::callback::{CallbackEmitter, CallbackEvent};
use html5gum::{Span, State, Tokenizer};

pub(in crate::feed) fn to_text(html: &str) -> String {
    if !html.contains(['<', '&', '\r', '\0']) {
        return html.to_owned();
    }
    let breaks_words = |name: &[u8]| {
        matches!(name, b"p" | b"br" | b"div" | b"li" | b"td" | b"blockquote" | [b'h', b'1'..=b'6'])
    };
    let mut text = Vec::with_capacity(html.len());
    let mut hidden = false;
    for_each_token(html, |event| match event {
        CallbackEvent::OpenStartTag { name } | CallbackEvent::EndTag { name } => {
            let is_start = matches!(event, CallbackEvent::OpenStartTag { .. });
            hidden = is_start && matches!(name, b"script" | b"style" | b"iframe" | b"noscript");
            if breaks_words(name) {
                text.push(b' ');
            }
        }
        CallbackEvent::CloseStartTag { self_closing: true } => hidden = false,
        CallbackEvent::String { value } if !hidden => text.extend_from_slice(value),
        _ => {}
    });
    String::from_utf8_lossy(&text).into_owned()
}

fn for_each_token(html: &str, mut visitor: impl FnMut(CallbackEvent<'_>)) {
    let mut emitter = CallbackEmitter::new(|event: CallbackEvent<'_>, _: Span| {
        let closes_itself = matches!(event, CallbackEvent::CloseStartTag { self_closing: true });
        visitor(event);
        closes_itself.then_some(State::Data)
    });
    emitter.naively_switch_states(true);
    let mut tokenizer = Tokenizer::new_with_emitter(html, emitter);
    // What follows a `<style/>` or a `<title/>` is not its content.
    while let Some(Ok(state)) = tokenizer.next() {
        tokenizer.set_state(state);
    }
}
