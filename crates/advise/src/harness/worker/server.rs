//! The worker's loop.

use std::io::Write;
use std::sync::mpsc;

use super::protocol::{REPLY_PREFIX, Reply, Request};
use super::records::{Outcome, Records};

pub fn send(reply: &Reply) {
    let line = format!("\n{REPLY_PREFIX}{}\n", serde_json::to_string(reply).expect("replies have only text keys"));
    let mut out = std::io::stdout();
    _ = out.write_all(line.as_bytes()).and_then(|()| out.flush());
}

/// Answers requests until standard input ends.
pub fn serve() -> ! {
    // A crash of the user's code is expected, and must leave no core file.
    #[cfg(unix)]
    let _ = rlimit::setrlimit(rlimit::Resource::CORE, 0, 0);
    let (sender, requests) = mpsc::channel();
    std::thread::spawn(move || {
        let mut folder = None;
        for request in std::io::stdin().lines().map_while(|line| serde_json::from_str(&line.ok()?).ok()) {
            if let Request::Start(start) = &request {
                folder = Some(start.folder.clone());
            }
            _ = sender.send(request);
        }
        // A parent that ends in good order kills the worker first. So this one died, and has not cleaned up.
        folder.map(std::fs::remove_dir_all);
        // `exit` would run the user's destructors, which may never return.
        std::process::abort();
    });
    let mut records = None;
    loop {
        let Ok(request) = requests.recv() else { std::process::abort() };
        send(&answer(request, &mut records).unwrap_or_else(|error| Reply::Failed(error.to_string())));
    }
}

fn answer(request: Request, records: &mut Option<Records>) -> Outcome<Reply> {
    Ok(match (request, records) {
        (Request::Start(start), records) => {
            *records = Some(Records::new(start)?);
            Reply::Ready
        }
        (Request::Lap { order, is_guarded }, Some(records)) => Reply::Lap(records.lap(&order, is_guarded)?),
        (Request::Compare(order), Some(records)) => Reply::Compared(records.compare(&order)?),
        (_, None) => return Err("the worker has not been started".into()),
    })
}
