//! The control channel: `GET /status` and `PUT /active/N`, over HTTP, off the workers' threads.

use std::io::{self, Read, Write};
use std::net::{IpAddr, SocketAddr, TcpListener, TcpStream, ToSocketAddrs};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use timely::scheduling::SyncActivator;

use super::status::Status;
use crate::{lock, warn};

const PATIENCE: Duration = Duration::from_secs(2);
const LONGEST_REQUEST: usize = 8192;
const MOST_CLIENTS: usize = 16;

struct Desk {
    token: String,
    /// With the size that was asked for and that the coordinator has not seen yet.
    state: Mutex<(Status, Option<usize>)>,
    coordinator: SyncActivator,
}

pub struct Control {
    desk: Option<Arc<Desk>>,
    address: SocketAddr,
}

impl Control {
    pub fn listen(
        url: &str,
        token: &str,
        status: Status,
        coordinator: SyncActivator,
    ) -> io::Result<Self> {
        let place = url.strip_prefix("tcp://").ok_or(io::Error::other("is no tcp://HOST:PORT"))?;
        let addresses: Vec<SocketAddr> = place.to_socket_addrs()?.collect();
        if token.is_empty() && !addresses.iter().all(|address| address.ip().is_loopback()) {
            return Err(io::Error::other("without a token, only loopback is allowed"));
        }
        let listener = TcpListener::bind(&addresses[..])?;
        let address = listener.local_addr()?;
        let state = Mutex::new((status, None));
        let desk = Arc::new(Desk { token: token.to_owned(), state, coordinator });
        let shared = Arc::downgrade(&desk);
        let thread = std::thread::Builder::new().name("weir-control".into());
        thread.spawn(move || serve(&listener, &shared))?;
        warn(&format!("listening at tcp://{address}"));
        Ok(Self { desk: Some(desk), address })
    }

    pub fn take_order(&self) -> Option<usize> {
        lock(&self.desk.as_ref()?.state).1.take()
    }

    pub fn publish(&self, status: &Status) {
        self.desk.iter().for_each(|desk| lock(&desk.state).0.clone_from(status));
    }
}

impl Drop for Control {
    /// A connection wakes the listener, which then finds the desk gone.
    fn drop(&mut self) {
        self.desk = None;
        let _ = TcpStream::connect_timeout(&self.address, PATIENCE);
    }
}

fn serve(listener: &TcpListener, desk: &Weak<Desk>) {
    for client in listener.incoming() {
        match client {
            _ if desk.strong_count() == 0 => return,
            Ok(client) if desk.weak_count() <= MOST_CLIENTS => {
                let desk = Weak::clone(desk);
                let _ = std::thread::Builder::new().spawn(move || attend(client, &desk));
            }
            Ok(_) => {}
            // Out of descriptors, most likely.
            Err(_) => std::thread::sleep(PATIENCE),
        }
    }
}

fn attend(mut client: TcpStream, desk: &Weak<Desk>) -> io::Result<()> {
    client.set_read_timeout(Some(PATIENCE))?;
    client.set_write_timeout(Some(PATIENCE))?;
    let (start, mut head, mut length) = (Instant::now(), [0; LONGEST_REQUEST], 0);
    let (code, body) = loop {
        let read = client.read(&mut head[length..])?;
        length += read;
        let mut headers = [httparse::EMPTY_HEADER; 64];
        let mut request = httparse::Request::new(&mut headers);
        match (request.parse(&head[..length]), desk.upgrade()) {
            (_, None) => return Ok(()),
            (Ok(httparse::Status::Complete(_)), Some(desk)) => break desk.answer(&request),
            (Ok(httparse::Status::Partial), _) if read > 0 && start.elapsed() < PATIENCE => {}
            _ => break refusal(400, "that is no HTTP request"),
        }
    };
    let headers = "Content-Type: application/json\r\nConnection: close";
    let length = body.len();
    let response =
        format!("HTTP/1.1 {code} \r\n{headers}\r\nContent-Length: {length}\r\n\r\n{body}");
    client.write_all(response.as_bytes())
}

fn refusal(code: u16, why: &str) -> (u16, String) {
    (code, serde_json::json!({ "errors": [why] }).to_string())
}

/// In a time that does not tell how much of a guess was right.
fn is_same_secret(given: &[u8], secret: &[u8]) -> bool {
    given.len() == secret.len()
        && given.iter().zip(secret).fold(0, |all, (a, b)| all | (a ^ b)) == 0
}

/// A web page can reach loopback under a name of its own.
fn names_loopback(host: &[u8]) -> bool {
    let host = String::from_utf8_lossy(host);
    let name = host.rsplit_once(':').map_or(&host[..], |(name, _)| name).trim_matches(['[', ']']);
    name == "localhost" || name.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

impl Desk {
    fn answer(&self, request: &httparse::Request) -> (u16, String) {
        let header = |name| {
            let found = request.headers.iter().find(|it| it.name.eq_ignore_ascii_case(name));
            found.map_or(&[][..], |header| header.value)
        };
        if self.token.is_empty() && !names_loopback(header("host")) {
            return refusal(403, "without a token, the job answers only as localhost or 127.0.0.1");
        }
        let bearer = format!("Bearer {}", self.token);
        if !self.token.is_empty() && !is_same_secret(header("authorization"), bearer.as_bytes()) {
            return refusal(401, "the job's token is missing or wrong");
        }
        let (status, order) = &mut *lock(&self.state);
        let path = request.path.unwrap_or_default();
        match (request.method, path.strip_prefix("/active/").map(str::parse)) {
            (Some("GET"), None) if path == "/status" => {}
            (Some("PUT"), Some(Ok(active))) if (1..=status.pool).contains(&active) => {
                *order = Some(active);
                let _ = self.coordinator.activate();
            }
            (Some("PUT"), Some(_)) => {
                return refusal(400, &format!("from 1 to {} workers can be active", status.pool));
            }
            _ => return refusal(404, "there are only GET /status and PUT /active/N"),
        }
        let (asked, is_rescaling) =
            order.map_or((status.asked, status.is_rescaling), |n| (n, true));
        let status = Status { asked, is_rescaling, ..status.clone() };
        (200, serde_json::to_string(&status).unwrap_or_default())
    }
}
