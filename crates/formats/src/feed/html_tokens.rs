use html5gum::emitters::callback::{CallbackEmitter, CallbackEvent};
use html5gum::{Span, State, Tokenizer};

/// `visitor` gets each event, and the offset at which it starts.
pub(super) fn for_each_token(html: &str, mut visitor: impl FnMut(CallbackEvent<'_>, usize)) {
    let mut emitter = CallbackEmitter::new(|event: CallbackEvent<'_>, span: Span| {
        let closes_itself = matches!(event, CallbackEvent::CloseStartTag { self_closing: true });
        visitor(event, span.start);
        closes_itself.then_some(State::Data)
    });
    emitter.naively_switch_states(true);
    let mut tokenizer = Tokenizer::new_with_emitter(html, emitter);
    // What follows a `<style/>` or a `<title/>` is not its content.
    while let Some(Ok(state)) = tokenizer.next() {
        tokenizer.set_state(state);
    }
}
