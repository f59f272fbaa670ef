use std::convert::Infallible;

use html5gum::emitters::callback::{CallbackEmitter, CallbackEvent};
use html5gum::{Span, Tokenizer};

/// `visitor` gets each event, and the offset at which it starts.
pub(super) fn for_each_token(html: &str, mut visitor: impl FnMut(CallbackEvent<'_>, usize)) {
    let mut emitter = CallbackEmitter::new(|event: CallbackEvent<'_>, span: Span| {
        visitor(event, span.start);
        None::<Infallible>
    });
    emitter.naively_switch_states(true);
    let Ok(()) = Tokenizer::new_with_emitter(html, emitter).finish();
}
