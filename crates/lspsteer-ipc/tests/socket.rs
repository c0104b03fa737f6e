//! The client against a listener in this process. Starting real daemons is tested with the program.
#![cfg(test)]

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::time::{Duration, Instant};

use camino::Utf8Path;
use lspsteer_config::{Environment, Folders};
use lspsteer_ipc::{Client, ClientError, Listener, Reply, Request};
use tempfile::TempDir;
use tokio::task::{JoinHandle, spawn_blocking};

fn root() -> &'static Utf8Path {
    "/project".into()
}

fn scratch() -> (TempDir, Folders) {
    let home = tempfile::tempdir_in("/tmp").unwrap();
    let variable = ("LSPSTEER_HOME".to_owned(), home.path().to_str().unwrap().to_owned());
    (home, Folders::locate(&Environment([variable].into())).unwrap())
}

fn ask(folders: &Folders, seconds: f64) -> JoinHandle<Result<Reply, ClientError>> {
    let variables = [("PATH", "/bin"), ("API_TOKEN", "secret")];
    let environment = Environment(variables.map(|(name, value)| (name.to_owned(), value.to_owned())).into());
    let client = Client::new(root(), folders, &environment);
    spawn_blocking(move || {
        client.ask_running(Request::Status, Instant::now() + Duration::from_secs_f64(seconds))
    })
}

async fn bind(folders: &Folders) -> Listener {
    Listener::bind(root(), folders).await.unwrap().unwrap()
}

#[tokio::test]
async fn a_request_that_a_daemon_drops_is_asked_again_and_carries_no_secret() {
    let (_home, folders) = scratch();
    let listener = bind(&folders).await;
    let reply = ask(&folders, 60.0);
    drop(listener.accept().await.unwrap());
    listener.accept().await.unwrap().receive().await.unwrap();
    let mut connection = listener.accept().await.unwrap();
    let envelope = connection.receive().await.unwrap();
    assert_eq!(envelope.environment.0.keys().collect::<Vec<_>>(), ["PATH"]);
    connection.send_reply(Reply::Text("third time".to_owned())).await.unwrap();
    assert!(matches!(reply.await.unwrap(), Ok(Reply::Text(text)) if text == "third time"));
    connection.closed().await;
}

#[tokio::test]
async fn a_silent_daemon_costs_only_the_deadline() {
    let (_home, folders) = scratch();
    let _listener = bind(&folders).await;
    assert!(matches!(ask(&folders, 0.05).await.unwrap(), Err(ClientError::Deadline)));
}

#[tokio::test]
async fn one_listener_holds_the_lock_and_leaves_no_file() {
    let (_home, folders) = scratch();
    let listener = bind(&folders).await;
    assert!(Listener::bind(root(), &folders).await.unwrap().is_none());
    assert!(listener.is_reachable());
    drop(listener);
    assert_eq!(fs::read_dir(&folders.sockets).unwrap().count(), 0);
    assert!(matches!(ask(&folders, 60.0).await.unwrap(), Err(ClientError::NotRunning)));
}

#[tokio::test]
async fn a_replaced_listener_leaves_its_successor_alone() {
    let (_home, folders) = scratch();
    let first = bind(&folders).await;
    fs::remove_dir_all(&folders.sockets).unwrap();
    let second = bind(&folders).await;
    assert!(!first.is_reachable());
    drop(first);
    assert!(second.is_reachable());
    assert!(Listener::bind(root(), &folders).await.unwrap().is_none());
}

#[tokio::test]
async fn a_socket_folder_that_is_open_or_a_link_is_refused_by_both_ends() {
    let (home, folders) = scratch();
    let is_refused = async || {
        Listener::bind(root(), &folders).await.is_err()
            && matches!(ask(&folders, 60.0).await.unwrap(), Err(ClientError::Refused(_)))
    };
    fs::create_dir(&folders.sockets).unwrap();
    fs::set_permissions(&folders.sockets, Permissions::from_mode(0o755)).unwrap();
    assert!(is_refused().await);

    fs::set_permissions(&folders.sockets, Permissions::from_mode(0o700)).unwrap();
    fs::rename(&folders.sockets, home.path().join("elsewhere")).unwrap();
    symlink("elsewhere", &folders.sockets).unwrap();
    assert!(is_refused().await);
}
