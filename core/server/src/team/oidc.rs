//! Signing in with OpenID Connect: the code flow with PKCE. The provider is asked for its keys at
//! each sign-in, so it may rotate them, or be down when the server starts.

use std::time::Duration;

use ctx_app::http;
use ctx_base::{Code, Error, Logged, Result, text};
use openidconnect::core::{
    CoreAuthenticationFlow, CoreClient, CoreProviderMetadata, CoreUserInfoClaims,
};
use openidconnect::{
    AuthorizationCode, ClientId, ClientSecret, CsrfToken, EndpointMaybeSet, EndpointNotSet,
    EndpointSet, HttpRequest, HttpResponse, IssuerUrl, Nonce, OAuth2TokenResponse,
    PkceCodeChallenge, PkceCodeVerifier, RedirectUrl, Scope, TokenResponse,
};
use serde::{Deserialize, Serialize};

use super::Team;
use super::routes::Reply;
use crate::api::Person;
use crate::web::{Incoming, reply};
use crate::{dashboard, secret};

const ATTEMPT_SECONDS: i64 = 600;

pub struct OpenId {
    issuer: IssuerUrl,
    client_id: ClientId,
    client_secret: Option<ClientSecret>,
    /// The domains of the addresses that may sign in. `*` lets in all whom the provider does.
    domains: Vec<String>,
}

type Client = CoreClient<
    EndpointSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointMaybeSet,
    EndpointMaybeSet,
>;

/// A sign-in under way. It is kept in a cookie, which ties it to the browser that began it.
#[derive(Serialize, Deserialize)]
struct Attempt {
    state: CsrfToken,
    nonce: Nonce,
    verifier: PkceCodeVerifier,
    next: String,
}

impl OpenId {
    pub fn new(
        issuer: String,
        client_id: String,
        client_secret: Option<String>,
        domains: Vec<String>,
    ) -> Result<Self> {
        let is_private = |issuer: &IssuerUrl| http::is_private(issuer.url());
        let issuer = IssuerUrl::new(issuer).logged().filter(is_private);
        let issuer = issuer.ok_or_else(|| Error::usage("--oidc-issuer must be an https URL"))?;
        let domains = domains.iter().map(|domain| domain.trim().trim_start_matches('@'));
        let domains: Vec<_> =
            domains.filter(|domain| !domain.is_empty()).map(str::to_owned).collect();
        // With a public provider, no domains would mean an account for anyone in the world.
        if domains.is_empty() {
            let message = "say who may sign in with OpenID Connect: pass --oidc-domain with your \
                           email domain, or --oidc-domain '*' for anyone whom the provider signs in";
            return Err(Error::usage(message));
        }
        Ok(Self {
            issuer,
            client_id: ClientId::new(client_id),
            client_secret: client_secret.map(ClientSecret::new),
            domains,
        })
    }

    pub(super) fn provider_name(&self) -> &str {
        self.issuer.url().host_str().unwrap_or_default()
    }

    fn client(&self, server_url: &str) -> Result<Client> {
        let provider = CoreProviderMetadata::discover(&self.issuer, &send).map_err(failed)?;
        let callback = RedirectUrl::new(format!("{server_url}/oidc/callback")).map_err(failed)?;
        let client = CoreClient::from_provider_metadata(
            provider,
            self.client_id.clone(),
            self.client_secret.clone(),
        );
        Ok(client.set_redirect_uri(callback))
    }

    /// Trades the code for the subject and the person behind it.
    fn redeem(&self, client: &Client, code: String, attempt: Attempt) -> Result<(String, Person)> {
        let exchange = client.exchange_code(AuthorizationCode::new(code)).map_err(failed)?;
        let tokens = exchange.set_pkce_verifier(attempt.verifier).request(&send).map_err(failed)?;
        let id_token = tokens.id_token().ok_or_else(|| refusal("the provider sent no ID token"))?;
        let claims =
            id_token.claims(&client.id_token_verifier(), &attempt.nonce).map_err(failed)?;
        let subject = claims.subject();
        // Some providers keep the address out of the ID token.
        let more: CoreUserInfoClaims;
        let (email, verified, name) = if claims.email_verified().is_some() {
            (claims.email(), claims.email_verified(), claims.name())
        } else {
            let question = client.user_info(tokens.access_token().clone(), Some(subject.clone()));
            more = question.map_err(failed)?.request(&send).map_err(failed)?;
            (more.email(), more.email_verified(), more.name())
        };
        let email = email.filter(|_| verified == Some(true));
        let email = email
            .ok_or_else(|| refusal("the provider has not verified your email address"))?
            .to_string();
        let domain = email.rsplit('@').next().unwrap_or_default();
        if !self
            .domains
            .iter()
            .any(|allowed| allowed == "*" || allowed.eq_ignore_ascii_case(domain))
        {
            return Err(refusal(format!("addresses at {domain} cannot sign in here")));
        }
        let name =
            name.and_then(|name| name.get(None)).map(|name| name.to_string()).unwrap_or_default();
        Ok((subject.to_string(), Person { name, email }))
    }
}

pub fn start(team: &Team, request: &Incoming) -> Result<Reply> {
    let open_id = team.options.open_id.as_ref().ok_or_else(dashboard::nothing_here)?;
    let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
    let (url, state, nonce) = (open_id.client(&team.url_for(request))?)
        .authorize_url(
            CoreAuthenticationFlow::AuthorizationCode,
            CsrfToken::new_random,
            Nonce::new_random,
        )
        .add_scopes(["email", "profile"].map(|scope| Scope::new(scope.to_owned())))
        .set_pkce_challenge(challenge)
        .url();
    let attempt =
        Attempt { state, nonce, verifier, next: request.query("next").unwrap_or_default() };
    let mut response = reply::redirect(url.as_str());
    let cookie = hex::encode(serde_json::to_vec(&attempt)?);
    reply::set_cookie(&mut response, "/", &team.cookie_name("attempt"), &cookie, ATTEMPT_SECONDS);
    Ok(Reply::Raw(response))
}

pub fn finish(team: &Team, request: &Incoming) -> Result<Reply> {
    let open_id = team.options.open_id.as_ref().ok_or_else(dashboard::nothing_here)?;
    let cookie_name = team.cookie_name("attempt");
    let state = request.query("state").unwrap_or_default();
    let attempt = (request.cookie(&cookie_name))
        .and_then(|cookie| serde_json::from_slice::<Attempt>(&hex::decode(cookie).ok()?).logged())
        .filter(|attempt| secret::same(attempt.state.secret(), &state))
        .ok_or_else(|| refusal("this sign-in began in another browser, or too long ago"))?;
    let code = request.query("code").ok_or_else(|| {
        let reason = text::one_line(&request.query("error").unwrap_or_default(), 80);
        refusal(format!("the provider did not sign you in: {reason}"))
    })?;
    let next = attempt.next.clone();
    let (subject, person) =
        open_id.redeem(&open_id.client(&team.url_for(request))?, code, attempt)?;
    let user = team.accounts.user_of_identity(open_id.issuer.as_str(), &subject, &person)?;
    let mut response = team.welcome(&user, None, &next)?;
    reply::set_cookie(&mut response, "/", &cookie_name, "", 0);
    Ok(Reply::Raw(response))
}

fn send(request: HttpRequest) -> reqwest::Result<HttpResponse> {
    let request: reqwest::blocking::Request = request.try_into()?;
    let client = http::builder(request.url())
        .redirect(reqwest::redirect::Policy::none())
        .timeout(Duration::from_secs(15));
    let answer = client.build()?.execute(request)?;
    let mut response = HttpResponse::default();
    *response.status_mut() = answer.status();
    *response.headers_mut() = answer.headers().clone();
    *response.body_mut() = answer.bytes()?.into();
    Ok(response)
}

fn failed(error: impl std::error::Error + 'static) -> Error {
    Error::internal(http::explain(&error)).within("OpenID Connect")
}

fn refusal(message: impl Into<String>) -> Error {
    Error::new(Code::Forbidden, message)
}
