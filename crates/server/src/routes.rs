//! The list of routes. A handler's doc comment is its OpenAPI summary and description.

mod channels;
mod plans;
mod project;
mod projects;
mod prompts;
mod record;
mod runs;
mod tentacles;
mod terminals;
mod todos;
mod work;

use utoipa::OpenApi;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::{App, event_socket, octogent, openapi, terminal_socket};

pub(crate) fn all() -> OpenApiRouter<App> {
    OpenApiRouter::with_openapi(openapi::Base::openapi())
        .merge(project::routes())
        .merge(projects::routes())
        .merge(tentacles::routes())
        .merge(todos::routes())
        .merge(plans::routes())
        .merge(work::routes())
        .merge(runs::routes())
        .merge(record::routes())
        .merge(terminals::routes())
        .merge(channels::routes())
        .merge(prompts::routes())
        .merge(octogent::routes())
        .routes(routes!(event_socket::follow_events))
        .routes(routes!(event_socket::follow_terminal_events))
        .routes(routes!(terminal_socket::attach_terminal))
}
