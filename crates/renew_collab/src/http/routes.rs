//! The routes, on their own thread. They check all that they can before a request reaches the scene.

use std::collections::HashMap;
use std::io::{self, BufWriter, Write};
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use axum::body::{Body, Bytes, HttpBody};
use axum::extract::rejection::PathRejection;
use axum::extract::{Path, Request, State};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, Uri, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Extension, Router};
use http_body_util::channel::{self, Channel};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use replicate::Credential;
use replicate_web::Door;
use tokio::runtime::Handle;
use tokio::sync::{Semaphore, oneshot};
use tokio::time::timeout;
use usd_sync::listing;

use super::failure::{Failure, respond};
use super::{Ask, Reply, Site, socket};
use crate::User;
use crate::bell::Bell;
use crate::gate::Gate;

const MAX_BODY_BYTES: usize = 1 << 20;
/// How long a client may take to send a request, or to take a piece of an answer.
pub(super) const CLIENT_PATIENCE: Duration = Duration::from_secs(10);
/// How long an edit may take to be decided.
const SCENE_PATIENCE: Duration = Duration::from_secs(30);
/// Each request takes this much of its user's time, which may be a second ahead. A list takes more.
const REQUEST_COST: Duration = Duration::from_millis(1);
const LIST_COST: Duration = Duration::from_millis(50);
const BURST: Duration = Duration::from_secs(1);
/// Each holds a copy of the scene.
const LISTS_AT_ONCE: usize = 4;

struct Shared {
    gate: Arc<Gate>,
    asks: Sender<Ask>,
    bell: Bell,
    /// By user, until when their requests so far have paid.
    spent: Mutex<HashMap<String, Instant>>,
    lists: Arc<Semaphore>,
}

pub(super) fn router(
    gate: Arc<Gate>,
    asks: Sender<Ask>,
    bell: Bell,
    door: Door,
    site: Site,
) -> Router {
    let lists = Arc::new(Semaphore::new(LISTS_AT_ONCE));
    let shared = Arc::new(Shared { gate, asks, bell, spent: Mutex::default(), lists });
    let not_allowed =
        async || Failure::new(StatusCode::METHOD_NOT_ALLOWED, "this route has no such method");
    let site = Arc::new(site);
    let file = async move |method: Method, uri: Uri, headers: HeaderMap| {
        let file = site.respond(uri.path(), &headers).filter(|_| method.is_safe());
        let routes = "the routes are /prims, /prims/PATH and /socket";
        file.ok_or_else(|| Failure::new(StatusCode::NOT_FOUND, routes))
    };
    Router::new()
        .route("/prims", get(list))
        .route("/prims/", get(list))
        .route("/prims/{*path}", get(read).patch(write))
        .method_not_allowed_fallback(not_allowed)
        .route_layer(middleware::from_fn_with_state(shared.clone(), admit))
        .route("/socket", get(socket::upgrade).with_state(door))
        .fallback(file)
        .layer(middleware::map_response(async |mut response: Response| {
            let headers = response.headers_mut();
            headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
            headers.entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
            response
        }))
        .with_state(shared)
}

async fn admit(
    State(shared): State<Arc<Shared>>,
    mut request: Request,
    next: Next,
) -> Result<Response, Failure> {
    let unauthorised = |reason| Failure::new(StatusCode::UNAUTHORIZED, reason);
    let header = request.headers().get(header::AUTHORIZATION).and_then(|it| it.to_str().ok());
    let bearer =
        header.and_then(|it| it.split_once(' ')).filter(|it| it.0.eq_ignore_ascii_case("bearer"));
    let (_, token) =
        bearer.ok_or_else(|| unauthorised("send the header `Authorization: Bearer TOKEN`"))?;
    let user = hex::decode(token.trim()).ok().and_then(|it| shared.gate.user(&Credential::new(it)));
    let user = user.ok_or_else(|| unauthorised("no invitation has this token"))?;
    shared.charge(&user, REQUEST_COST)?;
    request.extensions_mut().insert(user);
    Ok(next.run(request).await)
}

async fn read(
    State(shared): State<Arc<Shared>>,
    path: Result<Path<String>, PathRejection>,
) -> Result<Response, Failure> {
    let path = format!("/{}", path.map_err(Failure::bad)?.0);
    Ok(respond(&shared.ask(|reply| Ask::Read(path, reply)).await?))
}

async fn write(
    State(shared): State<Arc<Shared>>,
    Extension(user): Extension<User>,
    path: Result<Path<String>, PathRejection>,
    body: Body,
) -> Result<Response, Failure> {
    let path = format!("/{}", path.map_err(Failure::bad)?.0);
    if user.rights.is_empty() {
        return Err(Failure::new(StatusCode::FORBIDDEN, "you may only read this scene"));
    }
    let body = collect(body).await?;
    // A file from Notepad starts with a byte-order mark.
    let fields = serde_json::from_slice(body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&body));
    let fields =
        fields.map_err(|error| Failure::bad(format!("the body is no JSON object: {error}")))?;
    Ok(respond(&shared.ask(|reply| Ask::Write { user, path, fields, reply }).await?))
}

async fn collect(body: Body) -> Result<Bytes, Failure> {
    let too_large = || Failure::new(StatusCode::PAYLOAD_TOO_LARGE, "a body may take 1 MiB");
    if body.size_hint().lower() > MAX_BODY_BYTES as u64 {
        return Err(too_large());
    }
    match timeout(CLIENT_PATIENCE, Limited::new(body, MAX_BODY_BYTES).collect()).await {
        Ok(Ok(collected)) => Ok(collected.to_bytes()),
        Ok(Err(error)) if error.is::<LengthLimitError>() => Err(too_large()),
        Ok(Err(error)) => Err(Failure::bad(error)),
        Err(_) => Err(Failure::new(StatusCode::REQUEST_TIMEOUT, "the body did not come in time")),
    }
}

/// The lines are made as they are taken, since those of a deep scene are far larger than it is.
async fn list(
    State(shared): State<Arc<Shared>>,
    Extension(user): Extension<User>,
) -> Result<Response, Failure> {
    shared.charge(&user, LIST_COST)?;
    let turn = timeout(CLIENT_PATIENCE, shared.lists.clone().acquire_owned()).await;
    let turn =
        turn.map_err(|_| Failure::new(StatusCode::SERVICE_UNAVAILABLE, "too many are listing"))?;
    let (mut world, (sender, body)) = (shared.ask(Ask::Copy).await?, Channel::new(2));
    let mut out = BufWriter::with_capacity(1 << 16, Pipe(sender, Handle::current()));
    tokio::task::spawn_blocking(move || {
        _ = hierarchy::update_globals(&mut world);
        let written =
            listing::write_json(&mut out, Vec::new(), listing::list(&world).iter(), |_, _| Ok(()));
        if let Err(error) = written.and_then(|()| out.flush()) {
            out.into_parts().0.0.abort(error);
        }
        drop(turn);
    });
    Ok(([(header::CONTENT_TYPE, "application/x-ndjson")], Body::new(body)).into_response())
}

struct Pipe(channel::Sender<Bytes, io::Error>, Handle);

impl Write for Pipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let sent =
            async { timeout(CLIENT_PATIENCE, self.0.send_data(bytes.to_vec().into())).await };
        self.1.block_on(sent)?.map(|()| bytes.len()).map_err(io::Error::other)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Shared {
    fn charge(&self, user: &User, cost: Duration) -> Result<(), Failure> {
        let (mut spent, now) =
            (self.spent.lock().unwrap_or_else(PoisonError::into_inner), Instant::now());
        let until = spent.entry(user.name.clone()).or_insert(now);
        if *until > now + BURST {
            let limit = "a user may make 1,000 requests a second, of which a list counts as 50";
            return Err(Failure::new(StatusCode::TOO_MANY_REQUESTS, limit));
        }
        *until = now.max(*until) + cost;
        Ok(())
    }

    async fn ask<T>(&self, ask: impl FnOnce(Reply<T>) -> Ask) -> Result<T, Failure> {
        let (reply, answer) = oneshot::channel();
        _ = self.asks.send(ask(reply));
        self.bell.ring();
        let silent = "there is no answer yet; an edit may still be applied";
        let answer = timeout(SCENE_PATIENCE, answer).await.ok().and_then(Result::ok);
        answer.unwrap_or_else(|| Err(Failure::new(StatusCode::GATEWAY_TIMEOUT, silent)))
    }
}
