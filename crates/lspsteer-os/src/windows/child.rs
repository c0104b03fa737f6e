//! Each child is in a job object, with whatever it starts. Only we hold the job, and the system ends its members
//! when we let go of it or die.

use std::io::{self, Read};
use std::process::{ExitStatus, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use process_wrap::tokio::{ChildWrapper, CommandWrap, CreationFlags, JobObject, KillOnDrop};

use super::CREATE_NO_WINDOW;
use super::programs::prepare;
use crate::{Command, Pipes};

const GRACE: Duration = Duration::from_secs(3);

pub struct Child {
    job: Box<dyn ChildWrapper>,
    pid: u32,
}

impl Child {
    pub fn spawn(command: &Command) -> io::Result<(Self, Pipes)> {
        let mut prepared = prepare(command)?;
        prepared.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut job = CommandWrap::from(prepared)
            .wrap(CreationFlags(CREATE_NO_WINDOW))
            .wrap(KillOnDrop)
            .wrap(JobObject)
            .spawn()?;
        let pipes = Pipes {
            stdin: job.stdin().take().expect("stdin is piped"),
            stdout: job.stdout().take().expect("stdout is piped"),
            stderr: job.stderr().take().expect("stderr is piped"),
        };
        let pid = job.id().expect("the child has not been awaited");
        Ok((Self { job, pid }, pipes))
    }

    pub fn pid(&self) -> u32 {
        self.pid
    }

    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        let status = self.job.inner_mut().wait().await?;
        self.job.start_kill()?;
        Ok(status)
    }

    /// Windows has no polite signal. It waits for the whole job, whose members hold files and folders open.
    pub async fn terminate(mut self) {
        let _ = self.job.start_kill();
        let _ = tokio::time::timeout(GRACE, self.job.wait()).await;
    }
}

pub fn output_within(
    command: &mut std::process::Command,
    limit: Duration,
) -> io::Result<std::process::Output> {
    use process_wrap::std::{CommandWrap, CreationFlags, JobObject};

    let deadline = Instant::now() + limit;
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let owned = std::mem::replace(command, std::process::Command::new(""));
    let mut job = CommandWrap::from(owned).wrap(CreationFlags(CREATE_NO_WINDOW)).wrap(JobObject).spawn()?;
    let readers = [read_apart(job.stdout().take()), read_apart(job.stderr().take())];
    let printed =
        readers.map(|reader| reader.recv_timeout(deadline.saturating_duration_since(Instant::now())));
    let [Ok(stdout), Ok(stderr)] = printed else {
        job.start_kill()?;
        return Err(io::ErrorKind::TimedOut.into());
    };
    Ok(std::process::Output { status: job.inner_mut().wait()?, stdout: stdout?, stderr: stderr? })
}

fn read_apart(pipe: Option<impl Read + Send + 'static>) -> mpsc::Receiver<io::Result<Vec<u8>>> {
    let (sender, receiver) = mpsc::channel();
    let (mut pipe, mut bytes) = (pipe.expect("it is piped"), Vec::new());
    std::thread::spawn(move || sender.send(pipe.read_to_end(&mut bytes).map(|_| bytes)));
    receiver
}
