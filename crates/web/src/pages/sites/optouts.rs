//! Opting a domain out, and in again.

use askama::Template;
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use mannerly_engine::Engine;
use serde::{Deserialize, Serialize};

use crate::extract::Path;
use crate::pages::PageLayout;
use crate::pages::flash::{Flash, Typed};
use crate::pages::form::{self, Form};
use crate::problem::Result;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct OptOutForm {
    pub domain: String,
    remove: bool,
    confirmed: bool,
}

#[derive(Template)]
#[template(path = "opt_out.html")]
struct QuestionPage {
    suffix: String,
}

pub async fn change(
    State(engine): State<Engine>,
    Form(form): Form<OptOutForm>,
) -> impl IntoResponse {
    (Typed::of(&form), form.submit(&engine).await)
}

pub async fn ask(
    State(engine): State<Engine>,
    layout: PageLayout,
    Path(domain): Path<String>,
) -> Result<Response> {
    Ok(match engine.optouts.shared_suffix(&domain)? {
        Some(suffix) => layout.render("Opt out", &QuestionPage { suffix }),
        None => form::redirect("/sites#opt-outs"),
    })
}

impl OptOutForm {
    async fn submit(&self, engine: &Engine) -> Result<Response> {
        if self.remove {
            let domain = engine.optouts.remove(&self.domain).await?.domain;
            return Ok(Flash::done(format!("The opt-out of {domain} has ended.")).on("/sites"));
        }
        if !self.confirmed
            && let Some(suffix) = engine.optouts.shared_suffix(&self.domain)?
        {
            return Ok(form::redirect(&format!("/sites/opt-out/{suffix}")));
        }
        let (optout, _) = engine.optouts.add(&self.domain).await?;
        let done = format!("No request goes to {} or its subdomains any more.", optout.domain);
        Ok(Flash::done(done).on("/sites"))
    }
}
