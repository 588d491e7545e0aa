//! The web deck's files. A release build holds them; a debug build reads them where `build.rs` left them.

use std::borrow::Cow;

use axum::extract::Request;
use axum::http::{HeaderMap, HeaderName, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use rust_embed::Embed;

#[derive(Embed)]
#[folder = "$OCTODECK_DECK_BUNDLE"]
struct Bundle;

/// Only our own scripts run, no string becomes markup, and nothing is fetched from elsewhere.
/// Inline styles are allowed because xterm.js colours its cells with them.
const CONTENT_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; \
    img-src 'self'; font-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; \
    frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'";

const GUARDS: [(HeaderName, &str); 4] = [
    (header::CONTENT_SECURITY_POLICY, CONTENT_POLICY),
    (header::REFERRER_POLICY, "no-referrer"),
    (HeaderName::from_static("cross-origin-opener-policy"), "same-origin"),
    (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
];

/// Files here have their content's hash in their name.
const HASHED_FILES: &str = "assets/";

pub(crate) async fn serve(request: Request) -> Response {
    if !matches!(*request.method(), Method::GET | Method::HEAD) {
        let message = "This is the deck's address. The API is under /api/.\n";
        return (StatusCode::METHOD_NOT_ALLOWED, [(header::ALLOW, "GET, HEAD")], message).into_response();
    }
    let path = request.uri().path().trim_start_matches('/');
    let is_hashed = path.starts_with(HASHED_FILES);
    // Any other path is a deep link, which the page itself resolves.
    let found = file(path, request.headers())
        .or_else(|| if is_hashed { None } else { file("index.html", request.headers()) });
    let caching = if is_hashed { "public, max-age=31536000, immutable" } else { "no-cache" };
    match found {
        Some(file) => (GUARDS, [(header::CACHE_CONTROL, caching)], file).into_response(),
        None => (StatusCode::NOT_FOUND, "The deck has no such file. Reload the page.\n").into_response(),
    }
}

fn file(name: &str, request: &HeaderMap) -> Option<Response> {
    let plain = Bundle::get(name)?;
    let content_type = match plain.metadata.mimetype() {
        text if text.starts_with("text/") => Cow::Owned(format!("{text}; charset=utf-8")),
        other => Cow::Borrowed(other),
    };
    let headers = [(header::CONTENT_TYPE, &*content_type), (header::VARY, "accept-encoding")];
    Some(match accepts_gzip(request).then(|| Bundle::get(&format!("{name}.gz"))).flatten() {
        Some(packed) => (headers, [(header::CONTENT_ENCODING, "gzip")], packed.data).into_response(),
        None => (headers, plain.data.clone()).into_response(),
    })
}

fn accepts_gzip(request: &HeaderMap) -> bool {
    let offers = request.get(header::ACCEPT_ENCODING).and_then(|offers| offers.to_str().ok());
    offers.is_some_and(|offers| offers.split(',').any(|offer| offer.trim() == "gzip"))
}
