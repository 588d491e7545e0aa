//! Who gets in over the network: the owner, from our own address, and no other web page.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::Next;
use axum::response::Response;
use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use octodeck_engine::Caller;
use subtle::ConstantTimeEq;

use crate::error::{ApiError, ApiResult};

/// A browser cannot set headers on a socket, so it offers this subprotocol and `token.<base64url>`.
pub(crate) const SOCKET_PROTOCOL: &str = "octodeck";

#[derive(Clone)]
pub struct Access {
    /// `None` lets anyone on this machine in.
    pub token: Option<String>,
    /// Names of proxies or tunnels, with or without a port.
    pub allowed_hosts: Vec<String>,
    /// The address that the daemon listens on.
    pub address: IpAddr,
}

pub(crate) async fn admit(
    State(access): State<Arc<Access>>,
    mut request: Request,
    next: Next,
) -> ApiResult<Response> {
    access.check_origin(request.headers())?;
    let path = request.uri().path();
    if path.starts_with("/api/") && path != "/api/health" {
        access.check_token(request.headers())?;
    }
    request.extensions_mut().insert(Caller::Owner);
    Ok(next.run(request).await)
}

impl Access {
    fn check_origin(&self, headers: &HeaderMap) -> ApiResult<()> {
        let host = headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
        if !self.is_our_host(host) {
            let hint = "Behind a proxy or tunnel, start the daemon with --allow-host NAME.";
            return Err(ApiError::new(
                StatusCode::FORBIDDEN,
                "foreign_host",
                "The Host is not this daemon's.",
                hint,
            ));
        }
        let is_ours = |origin: &str| match origin.split_once("://") {
            Some(("http", authority)) if authority.eq_ignore_ascii_case(host) => true,
            // A proxy may add TLS, and may put our own address in Host.
            Some(("https", authority)) if authority.eq_ignore_ascii_case(host) => self.is_allowed_name(host),
            Some(("http" | "https", authority)) => {
                self.allowed_hosts.iter().any(|name| name.eq_ignore_ascii_case(authority))
            }
            _ => false,
        };
        if headers.get_all(header::ORIGIN).iter().all(|origin| origin.to_str().is_ok_and(is_ours)) {
            return Ok(());
        }
        let message = "Requests from other web pages are refused.";
        Err(ApiError::new(
            StatusCode::FORBIDDEN,
            "foreign_origin",
            message,
            "Use the link that `octodeck` printed.",
        ))
    }

    /// Any port passes, for `ssh -L`. A name that an attacker's DNS could point here does not.
    fn is_our_host(&self, host: &str) -> bool {
        let Some(authority) = host.parse::<Authority>().ok().filter(|_| !host.contains('@')) else {
            return false;
        };
        match authority.host().trim_matches(['[', ']']).parse::<IpAddr>() {
            Ok(ip) if ip.is_loopback() || ip == self.address || self.address.is_unspecified() => true,
            _ => authority.host().eq_ignore_ascii_case("localhost") || self.is_allowed_name(host),
        }
    }

    fn is_allowed_name(&self, host: &str) -> bool {
        let without_port = host.rsplit_once(':').map_or(host, |(name, _)| name);
        self.allowed_hosts
            .iter()
            .any(|name| name.eq_ignore_ascii_case(host) || name.eq_ignore_ascii_case(without_port))
    }

    fn check_token(&self, headers: &HeaderMap) -> ApiResult<()> {
        let Some(token) = &self.token else { return Ok(()) };
        let values = |name| headers.get_all(name).into_iter().filter_map(|value| value.to_str().ok());
        let bearers = values(header::AUTHORIZATION)
            .filter_map(|value| {
                value.split_once(' ').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
            })
            .map(|(_, offered)| offered.trim().as_bytes().to_vec());
        let subprotocols = values(header::SEC_WEBSOCKET_PROTOCOL)
            .flat_map(|value| value.split(','))
            .filter_map(|protocol| URL_SAFE_NO_PAD.decode(protocol.trim().strip_prefix("token.")?).ok());
        if bearers.chain(subprotocols).any(|offered| offered.ct_eq(token.as_bytes()).into()) {
            return Ok(());
        }
        let hint = "Send `Authorization: Bearer TOKEN`; `octodeck token` prints it.";
        Err(ApiError::new(StatusCode::UNAUTHORIZED, "unauthorized", "The token is missing or wrong.", hint))
    }
}
