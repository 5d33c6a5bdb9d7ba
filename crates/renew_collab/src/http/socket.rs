//! The route at which a request becomes a WebSocket.

use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use hyper_util::rt::TokioIo;
use replicate_web::Door;
use tokio::net::TcpStream;

use super::failure::Failure;

/// It takes no token: that is the first message on the socket.
pub(super) async fn upgrade(
    State(door): State<Door>,
    request: Request,
) -> Result<Response, Failure> {
    let headers = door.upgrade(|name| Some(request.headers().get(name)?.as_bytes()));
    let headers = headers.map_err(|rejection| {
        Failure::new(rejection.status().try_into().unwrap_or(StatusCode::BAD_REQUEST), rejection)
    })?;
    tokio::spawn(async move {
        let upgraded = hyper::upgrade::on(request).await.ok()?;
        let parts = upgraded.downcast::<TokioIo<TcpStream>>().ok()?;
        parts.io.into_inner().into_std().ok().map(|socket| door.enter(socket))
    });
    Ok((StatusCode::SWITCHING_PROTOCOLS, headers, Body::empty()).into_response())
}
