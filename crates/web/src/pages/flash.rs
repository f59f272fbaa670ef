//! Every form is answered with a redirect, so that Back and Reload never send it again. What came
//! of it waits in the session, as a flash message for the next page.

use axum::Extension;
use axum::extract::{Request, State};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use mannerly_engine::serve::Service;
use mannerly_store::may_hold_password;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use url::form_urlencoded;

use super::{back, session};
use crate::extract::accepts_html;
use crate::problem::{Problem, Result};

#[derive(Clone, Serialize, Deserialize)]
pub struct Flash {
    pub kind: FlashKind,
    pub message: String,
    /// A list under the message.
    pub points: Vec<String>,
    /// Empty but for a mistake.
    typed: Typed,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum FlashKind {
    Done,
    Warning,
    Mistake,
}

/// A form's fields as they were sent, so that a mistake costs no typing.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Typed(String);

impl Typed {
    /// Goes with the response to the form. A field with a password is not kept.
    pub fn of(form: &impl Serialize) -> Extension<Self> {
        let all = serde_urlencoded::to_string(form).unwrap_or_default();
        let kept =
            form_urlencoded::parse(all.as_bytes()).filter(|(_, text)| !may_hold_password(text));
        Extension(Self(form_urlencoded::Serializer::new(String::new()).extend_pairs(kept).finish()))
    }
}

impl Flash {
    pub fn new(kind: FlashKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), points: Vec::new(), typed: Typed::default() }
    }

    pub fn done(message: impl Into<String>) -> Self {
        Self::new(FlashKind::Done, message)
    }

    pub fn warning(message: impl Into<String>) -> Self {
        Self::new(FlashKind::Warning, message)
    }

    /// Leads to the page that will show it.
    pub fn on(self, path: &str) -> Response {
        (Extension(self), Redirect::to(path)).into_response()
    }

    pub fn typed<T: DeserializeOwned>(&self) -> Option<T> {
        if self.typed.0.is_empty() { None } else { serde_urlencoded::from_str(&self.typed.0).ok() }
    }
}

/// Stores the flash of a browser's form. A mistake leads back to the form's page.
pub async fn leave(
    State(service): State<Service>,
    request: Request,
    next: Next,
) -> Result<Response> {
    let is_form = !request.method().is_safe() && accepts_html(request.headers());
    let Some(session) = session::session_id(request.headers()).filter(|_| is_form) else {
        return Ok(next.run(request).await);
    };
    let form_page = back::form_page(request.headers());
    let mut response = next.run(request).await;
    if response.status().is_client_error()
        && let Some(Problem { detail, .. }) = response.extensions_mut().remove()
    {
        let typed = response.extensions_mut().remove().unwrap_or_default();
        response = Flash { typed, ..Flash::new(FlashKind::Mistake, detail) }.on(&form_page);
    }
    if let Some(flash) = response.extensions().get::<Flash>() {
        let flash = serde_json::to_string(flash).expect("a flash is made of text");
        service.authenticator().leave_flash(&session, flash).await?;
    }
    Ok(response)
}

/// Leaves the waiting [`Flash`] in the request's extensions. The script that keeps a page fresh asks
/// for no HTML, and so takes none away.
pub async fn take(State(service): State<Service>, mut request: Request, next: Next) -> Response {
    if request.method().is_safe()
        && accepts_html(request.headers())
        && let Some(session) = session::session_id(request.headers())
        // While the database is away, the page itself will say so.
        && let Ok(Some(stored)) = service.authenticator().take_flash(&session).await
        && let Ok(flash) = serde_json::from_str::<Flash>(&stored)
    {
        request.extensions_mut().insert(flash);
    }
    next.run(request).await
}
