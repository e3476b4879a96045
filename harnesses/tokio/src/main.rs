//! A registry of VMs, on tokio and axum. It knows nothing of Reprise.
//!
//! With `REGISTRY_BUG=race`, starting a VM lets go of the table while it awaits the pool of hosts.
//! That lock is free, so the `await` does not yield: only a request on another worker thread can
//! delete the VM meanwhile. tokio catches the panic that follows, and the service carries on.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::routing::{post, put};
use axum::Router;
use tokio::net::TcpListener;
use tokio::sync::Mutex;

#[derive(Default)]
struct Vm {
    host: Option<u8>,
}

struct Registry {
    vms: Mutex<BTreeMap<String, Vm>>,
    free_hosts: Mutex<Vec<u8>>,
    has_race: bool,
}

type Shared = State<Arc<Registry>>;

async fn create(State(registry): Shared, Path(name): Path<String>) -> StatusCode {
    let mut vms = registry.vms.lock().await;
    if vms.contains_key(&name) {
        return StatusCode::CONFLICT;
    }
    vms.insert(name, Vm::default());
    StatusCode::CREATED
}

async fn start(State(registry): Shared, Path(name): Path<String>) -> StatusCode {
    let mut vms = registry.vms.lock().await;
    match vms.get(&name) {
        None => return StatusCode::NOT_FOUND,
        Some(vm) if vm.host.is_some() => return StatusCode::CONFLICT,
        Some(_) => {}
    }
    let host;
    if registry.has_race {
        drop(vms);
        host = registry.free_hosts.lock().await.pop();
        vms = registry.vms.lock().await;
    } else {
        host = registry.free_hosts.lock().await.pop();
    }
    if host.is_none() {
        return StatusCode::SERVICE_UNAVAILABLE;
    }
    vms.get_mut(&name).expect("the VM was there").host = host;
    StatusCode::OK
}

async fn delete(State(registry): Shared, Path(name): Path<String>) -> StatusCode {
    let Some(vm) = registry.vms.lock().await.remove(&name) else {
        return StatusCode::NOT_FOUND;
    };
    registry.free_hosts.lock().await.extend(vm.host);
    StatusCode::NO_CONTENT
}

#[tokio::main]
async fn main() -> std::io::Result<()> {
    let registry = Registry {
        vms: Mutex::default(),
        free_hosts: Mutex::new(vec![1, 2]),
        has_race: std::env::var("REGISTRY_BUG").is_ok_and(|bug| bug == "race"),
    };
    let routes = Router::new()
        .route("/vms/{name}", put(create).delete(delete))
        .route("/vms/{name}/start", post(start))
        .with_state(Arc::new(registry));
    axum::serve(TcpListener::bind("127.0.0.1:8080").await?, routes).await
}
