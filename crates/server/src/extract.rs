//! Extractors whose refusals are our errors. They keep axum's names, which OpenAPI generation looks for.

use axum::body::Bytes;
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::ApiError;

/// Of a request body or a socket message.
pub(crate) const MAX_BODY_BYTES: usize = 1 << 20;

pub(crate) struct RawBody(pub(crate) Bytes);

impl<S: Send + Sync> FromRequest<S> for RawBody {
    type Rejection = ApiError;

    async fn from_request(request: Request, state: &S) -> Result<Self, ApiError> {
        Bytes::from_request(request, state).await.map(Self).map_err(|rejection| match rejection.status() {
            status @ StatusCode::PAYLOAD_TOO_LARGE => ApiError::new(
                status,
                "body_too_large",
                "The request body is over 1 MiB.",
                "Send less at once.",
            ),
            _ => bad_request("bad_body", rejection.body_text(), "Send the request again."),
        })
    }
}

/// As in Octogent, the content type is not checked and no body means an empty object.
pub(crate) struct Json<T>(pub(crate) T);

impl<S: Send + Sync, T: DeserializeOwned> FromRequest<S> for Json<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, state: &S) -> Result<Self, ApiError> {
        let RawBody(bytes) = RawBody::from_request(request, state).await?;
        let json = match bytes.trim_ascii() {
            b"" | b"null" => b"{}".as_slice(),
            json => json,
        };
        let hint = "Send a JSON object with the fields that /api/openapi.json lists.";
        // serde would read an array as the fields in order.
        if !json.starts_with(b"{") {
            return Err(bad_request("bad_json", "The body is not a JSON object.", hint));
        }
        let malformed = |error: &dyn std::error::Error| {
            bad_request("bad_json", format!("Bad request body: {error}"), hint)
        };
        let mut parser = serde_json::Deserializer::from_slice(json);
        let value = serde_path_to_error::deserialize(&mut parser).map_err(|error| malformed(&error))?;
        parser.end().map_err(|error| malformed(&error))?;
        Ok(Self(value))
    }
}

impl<T: Serialize> IntoResponse for Json<T> {
    fn into_response(self) -> Response {
        axum::Json(self.0).into_response()
    }
}

pub(crate) struct Path<T>(pub(crate) T);

impl<S: Send + Sync, T: DeserializeOwned + Send> FromRequestParts<S> for Path<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, ApiError> {
        match axum::extract::Path::from_request_parts(parts, state).await {
            Ok(path) => Ok(Self(path.0)),
            Err(rejection) => {
                Err(bad_request("bad_path", rejection.body_text(), "Percent-encode ids as UTF-8."))
            }
        }
    }
}

pub(crate) struct Query<T>(pub(crate) T);

impl<S: Send + Sync, T: DeserializeOwned> FromRequestParts<S> for Query<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, ApiError> {
        let hint = "/api/openapi.json lists each route's parameters.";
        let query = axum::extract::Query::try_from_uri(&parts.uri);
        query
            .map(|query| Self(query.0))
            .map_err(|rejection| bad_request("bad_query", rejection.body_text(), hint))
    }
}

fn bad_request(code: &str, message: impl ToString, hint: &str) -> ApiError {
    ApiError::new(StatusCode::BAD_REQUEST, code, message, hint)
}
