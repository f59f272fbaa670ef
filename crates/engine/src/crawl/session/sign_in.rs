//! Begins a session, and replaces one that has ended.

use mannerly_fetch::CookieJar;
use mannerly_formats::urls::masked;
use mannerly_policy::Note;
use mannerly_policy::crawl::sign_out::{SIGNED_OUT, Sign};
use url::Url;

use super::Session;
use super::client::SessionClient;
use super::login::Login;
use super::state::Stage;

impl Session {
    /// Each sign-in starts as a new browser would, with only the cookies of the file.
    pub(super) async fn sign_in(&self, client: &SessionClient<'_>) -> Result<(), Note> {
        let jar = CookieJar::for_all_sites();
        for cookie in &self.secrets.cookies {
            jar.import(cookie, self.clock.now());
        }
        match &self.secrets.login {
            Some(login) => self.submit(login, client, &jar).await?,
            None => self.jar.replace_with(&jar),
        }
        let mut state = self.state.lock();
        state.sign_ins.on_sign_in();
        state.stage = Stage::SignedIn;
        Ok(())
    }

    /// `url` has given the `sign` that calls for it.
    pub(super) async fn sign_in_again(
        &self,
        client: &SessionClient<'_>,
        url: &Url,
        sign: Sign,
    ) -> Result<(), Note> {
        let evidence = format!("{} {sign}", masked(url));
        let (has_had_page, may_repeat, has_worked) = {
            let state = self.state.lock();
            (state.sign_ins.has_had_page(), state.sign_ins.may_repeat(), state.has_login_worked())
        };
        let signed_out = |why: &str| {
            let message = format!(
                "the site has signed the crawl out ({evidence}), and its other pages are pending; \
                 {why}, and go on with `mannerly crawls resume last`"
            );
            Note::new(SIGNED_OUT, message)
        };
        let Some(login) = &self.secrets.login else {
            let file = self.secrets.cookie_file.clone().unwrap_or_default();
            let remedy = format!("sign in again, export the cookies to {}", file.display());
            return Err(signed_out(&remedy));
        };
        if !has_had_page || !has_worked {
            return Err(login.rejected(&evidence));
        }
        if !may_repeat {
            return Err(signed_out("signing in again opens no page, so look into the account"));
        }
        self.sign_in(client).await.map_err(|cause| signed_out(&cause.message))
    }

    async fn submit(
        &self,
        login: &Login,
        client: &SessionClient<'_>,
        jar: &CookieJar,
    ) -> Result<(), Note> {
        let signed_in = login.sign_in(client, jar).await?;
        self.jar.replace_with(jar);
        if self.jar.is_empty() {
            return Err(login.rejected(format!("it set no cookie for {}", self.secrets.site)));
        }
        let mut state = self.state.lock();
        state.is_confirmed = signed_in.is_confirmed;
        if let Some(url) = &signed_in.form_url {
            state.sign_in_pages.add(url);
        }
        if let Some(url) = signed_in.landing.filter(|url| self.jar.covers(url)) {
            state.witnesses.add_early(url);
        }
        Ok(())
    }
}
