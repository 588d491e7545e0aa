//! Taking a branch to a pull request.

use axum::extract::State;
use octodeck_api::{CommitRequest, GitPullRequest, GitStatus, OpenPullRequest, SyncRequest};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::App;
use crate::error::ApiResult;
use crate::extract::{Json, Path};

pub(super) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(git_status))
        .routes(routes!(git_commit))
        .routes(routes!(git_push))
        .routes(routes!(git_sync))
        .routes(routes!(get_pull_request, open_pull_request))
        .routes(routes!(merge_pull_request))
}

/// Show a branch's status
///
/// In every git route, `id` is a terminal, which stands for its worktree, or a tentacle. A tentacle
/// stands for the worktree of a terminal opened in it, else for the side branch that its work was
/// last merged into, else for its first worker's worktree.
#[utoipa::path(get, path = "/api/tentacles/{id}/git/status", tag = "git", params(("id" = String, Path)),
    responses((status = 200, body = GitStatus)))]
async fn git_status(State(app): State<App>, Path(id): Path<String>) -> ApiResult<Json<GitStatus>> {
    app.call(move |engine| engine.git_status(&id)).await.map(Json)
}

/// Commit every change in the worktree
#[utoipa::path(post, path = "/api/tentacles/{id}/git/commit", tag = "git", params(("id" = String, Path)),
    request_body = CommitRequest, responses((status = 200, body = GitStatus)))]
async fn git_commit(
    State(app): State<App>,
    Path(id): Path<String>,
    Json(request): Json<CommitRequest>,
) -> ApiResult<Json<GitStatus>> {
    app.call(move |engine| engine.git_commit(&id, &request.message)).await.map(Json)
}

/// Push the branch to `origin`
///
/// After a sync it replaces the branch's own earlier commits there, and never anyone else's.
#[utoipa::path(post, path = "/api/tentacles/{id}/git/push", tag = "git", params(("id" = String, Path)),
    responses((status = 200, body = GitStatus)))]
async fn git_push(State(app): State<App>, Path(id): Path<String>) -> ApiResult<Json<GitStatus>> {
    app.call(move |engine| engine.git_push(&id)).await.map(Json)
}

/// Rebase the worktree onto a branch of `origin`
///
/// A conflict is a 409 that names the files, and leaves the branch as it was.
#[utoipa::path(post, path = "/api/tentacles/{id}/git/sync", tag = "git", params(("id" = String, Path)),
    request_body = SyncRequest, responses((status = 200, body = GitStatus)))]
async fn git_sync(
    State(app): State<App>,
    Path(id): Path<String>,
    Json(request): Json<SyncRequest>,
) -> ApiResult<Json<GitStatus>> {
    app.call(move |engine| engine.git_sync(&id, request.base_ref.as_deref())).await.map(Json)
}

/// Show the branch's pull request
#[utoipa::path(get, path = "/api/tentacles/{id}/git/pr", tag = "git", params(("id" = String, Path)),
    responses((status = 200, body = GitPullRequest)))]
async fn get_pull_request(State(app): State<App>, Path(id): Path<String>) -> ApiResult<Json<GitPullRequest>> {
    app.call(move |engine| engine.pull_request(&id)).await.map(Json)
}

/// Push the branch and open a pull request
#[utoipa::path(post, path = "/api/tentacles/{id}/git/pr", tag = "git", params(("id" = String, Path)),
    request_body = OpenPullRequest, responses((status = 200, body = GitPullRequest)))]
async fn open_pull_request(
    State(app): State<App>,
    Path(id): Path<String>,
    Json(request): Json<OpenPullRequest>,
) -> ApiResult<Json<GitPullRequest>> {
    app.call(move |engine| engine.open_pull_request(&id, &request)).await.map(Json)
}

/// Squash and merge the open pull request
#[utoipa::path(post, path = "/api/tentacles/{id}/git/pr/merge", tag = "git", params(("id" = String, Path)),
    responses((status = 200, body = GitPullRequest)))]
async fn merge_pull_request(
    State(app): State<App>,
    Path(id): Path<String>,
) -> ApiResult<Json<GitPullRequest>> {
    app.call(move |engine| engine.merge_pull_request(&id)).await.map(Json)
}
