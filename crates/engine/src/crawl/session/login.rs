//! Signs in by a site's form, as a browser does.

use std::fmt::Display;

use http::header::{CONTENT_TYPE, ORIGIN, REFERER};
use http::{HeaderValue, StatusCode};
use itertools::Itertools;
use mannerly_fetch::{Body, CookieJar, Error, FirstAttempt, Request, Response};
use mannerly_formats::form::{Field, PageForms, Submission};
use mannerly_formats::text::excerpt;
use mannerly_formats::urls::{masked, without_credentials};
use mannerly_policy::Note;
use mannerly_policy::audit::is_sign_out_url;
use mannerly_policy::crawl::sign_out::SIGN_IN_FAILED;
use url::Url;

use super::answers::{forms_of, mentions, shows_sign_in_form};
use super::client::SessionClient;
use crate::crawl::page_result::http_error;

/// As in browsers. A sign-in service takes more of them than any page.
const MOST_REDIRECTS: usize = 20;
const MOST_FIELDS_LISTED: usize = 20;

/// A form's page, and what to enter there.
pub(super) struct Login {
    pub url: Url,
    pub fields: Vec<Field>,
}

/// What a sign-in has shown, beside its cookies.
pub(super) struct SignedIn {
    /// Where the form was found, after redirects.
    pub form_url: Option<Url>,
    /// The page that it led to, if that works.
    pub landing: Option<Url>,
    /// The password was most likely right: the site offers to sign out, links to its form only for
    /// strangers, or has set a new cookie and does not link to it.
    pub is_confirmed: bool,
}

impl Login {
    /// Submits the form once. `jar` may hold the cookies of a file, and gets those of the session.
    pub async fn sign_in(
        &self,
        client: &SessionClient<'_>,
        jar: &CookieJar,
    ) -> Result<SignedIn, Note> {
        let had_cookies = !jar.is_empty();
        let (form_url, page) = self.fetch_form(client, jar).await?;
        let has_fields = page.forms.iter().any(|form| form.has_all(&self.fields));
        if had_cookies && !has_fields && (form_url != self.url || page.offers_sign_out) {
            // The file's cookies have signed in, so the site shows no form.
            return Ok(SignedIn { form_url: None, landing: Some(form_url), is_confirmed: true });
        }
        let request = self.submission(client, jar, &form_url, &page)?;
        let action = request.url.clone();
        let cookies_before = jar.names(&action);

        let (posted_to, response) = self.post(client, request).await?;
        let mut landing = None;
        let last_page = match response.head.redirect(&posted_to) {
            Some(Ok(next)) => {
                drop(response);
                // Where a site sends its users afterwards need not work for a crawl.
                let end = follow(client, jar, next).await.ok();
                let works = end.as_ref().filter(|(_, last)| last.head.status == StatusCode::OK);
                landing = works.map(|(url, _)| url.clone());
                end
            }
            _ => {
                self.check_status(&posted_to, &response)?;
                Some((posted_to, response))
            }
        };
        // The message about a wrong password changes a cookie too, but seldom leaves a new one.
        let mut is_confirmed = !jar.names(&action).is_subset(&cookies_before);
        if let Some((url, response)) = &last_page {
            if shows_sign_in_form(url, response, &self.fields) {
                return Err(self.rejected("it showed the form again"));
            }
            let links_to_form = mentions(response, &form_url);
            is_confirmed =
                (is_confirmed && !links_to_form) || forms_of(url, response).offers_sign_out;
            if !is_confirmed && !links_to_form && landing.is_some() {
                let url = url.clone();
                drop(last_page);
                let for_strangers = client.send(&client.get(&url, None)).await;
                is_confirmed = for_strangers.is_ok_and(|page| mentions(&page, &form_url));
            }
        }
        Ok(SignedIn { form_url: Some(form_url), landing, is_confirmed })
    }

    /// `evidence` says how that shows.
    pub fn rejected(&self, evidence: impl Display) -> Note {
        self.failure(format!(
            "the site did not accept the login ({evidence}); check the user name and password in \
             --login-field, or use --cookies if it asks for a code or a CAPTCHA"
        ))
    }

    async fn fetch_form(
        &self,
        client: &SessionClient<'_>,
        jar: &CookieJar,
    ) -> Result<(Url, PageForms), Note> {
        let (url, response) =
            follow(client, jar, self.url.clone()).await.map_err(|cause| self.because(cause))?;
        if let Body::Failed(error) = &response.body {
            return Err(self.because(error.note()));
        }
        let page = forms_of(&url, &response);
        // Some sites give their form with a 401 or a 403.
        let has_fields = page.forms.iter().any(|form| form.has_all(&self.fields));
        if !has_fields && !response.head.status.is_success() {
            let cause = http_error(response.head.status);
            return Err(self.failure(format!("{cause}; check the URL of --login")));
        }
        Ok((url, page))
    }

    fn submission(
        &self,
        client: &SessionClient<'_>,
        jar: &CookieJar,
        form_url: &Url,
        page: &PageForms,
    ) -> Result<Request, Note> {
        let Some(form) = page.best_for(&self.fields) else {
            return Err(self.failure(
                "the page has no form; if scripts draw it, sign in with a browser and use --cookies",
            ));
        };
        if let Some(missing) = self.fields.iter().find(|field| !form.has_field(&field.name)) {
            let names = form.field_names().into_iter().take(MOST_FIELDS_LISTED);
            let names = names.map(|name| format!("{:?}", excerpt(name))).join(", ");
            return Err(self.failure(format!(
                "its form has no field {:?}; the fields that it has are [{names}]",
                missing.name
            )));
        }
        let Submission { action, is_post, content_type, body } = page.submit(form, &self.fields);
        let Some(mut action) = action.filter(|_| is_post) else {
            return Err(self.failure(
                "its form is not sent by POST to a URL, and a password must not go into an \
                 address; sign in with a browser and use --cookies",
            ));
        };
        action.set_fragment(None);

        let mut request = Request { body: Some(body.into()), ..client.get(&action, Some(jar)) };
        let origin = form_url.origin().ascii_serialization();
        let referer = without_credentials(form_url.clone()).into();
        for (name, value) in [(CONTENT_TYPE, content_type), (ORIGIN, origin), (REFERER, referer)] {
            request.headers.extend(HeaderValue::try_from(value).ok().map(|value| (name, value)));
        }
        Ok(request)
    }

    /// Only a 307 or a 308 has the form sent on. Also returns the URL that answered.
    async fn post(
        &self,
        client: &SessionClient<'_>,
        mut request: Request,
    ) -> Result<(Url, Response), Note> {
        for _ in 0..MOST_REDIRECTS {
            if request.url.origin() != self.url.origin() {
                return Err(self.failure(format!(
                    "the form would take the password to {}, which it was not given for; if you \
                     trust that address, give its sign-in page as --login, or use --cookies",
                    request.url.origin().ascii_serialization()
                )));
            }
            request.expects_forbidden = Some(FirstAttempt::default());
            let response = client.send(&request).await.map_err(|cause| self.because(cause))?;
            let keeps_body = matches!(response.head.status.as_u16(), 307 | 308);
            match response.head.redirect(&request.url) {
                Some(Ok(next)) if keeps_body => request.url = next,
                _ => return Ok((request.url, response)),
            }
        }
        Err(self.because(Error::RedirectLoop.note()))
    }

    fn check_status(&self, url: &Url, response: &Response) -> Result<(), Note> {
        let status = response.head.status;
        if matches!(status.as_u16(), 400 | 401 | 403 | 422) {
            Err(self.rejected(http_error(status)))
        } else if status.is_success() || shows_sign_in_form(url, response, &self.fields) {
            Ok(())
        } else {
            Err(self.failure(format!("{} to the form; try it in a browser", http_error(status))))
        }
    }

    /// Keeps the code of `cause`, by which an outage is known.
    fn because(&self, cause: Note) -> Note {
        Note { message: self.failure(&cause).message, ..cause }
    }

    fn failure(&self, why: impl Display) -> Note {
        Note::new(SIGN_IN_FAILED, format!("cannot sign in at {}: {why}", masked(&self.url)))
    }
}

/// Gets `url` and follows its redirects. Also returns where they end.
async fn follow(
    client: &SessionClient<'_>,
    jar: &CookieJar,
    mut url: Url,
) -> Result<(Url, Response), Note> {
    for _ in 0..MOST_REDIRECTS {
        url.set_fragment(None);
        let response = client.send(&client.get(&url, Some(jar))).await?;
        match response.head.redirect(&url) {
            Some(Ok(next)) if !is_sign_out_url(&next) => url = next,
            _ => return Ok((url, response)),
        }
    }
    Err(Error::RedirectLoop.note())
}
