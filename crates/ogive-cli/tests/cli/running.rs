//! Seeds, threads, pipes, signals and failing disks.

use std::io::{Read, Write};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crate::harness::Folder;
use crate::learners::{LEARNERS, Learner, wave_file};

#[test]
fn a_seed_gives_the_same_bits_on_any_number_of_threads() {
    for learner in LEARNERS {
        let outcome = |options: &str| {
            let (folder, learnt) = learner.learn(&wave_file(|y| y), options);
            let drawn = folder.run(&format!("sample m.ogive in.csv --samples 2 {} {options}", learner.context()));
            (folder.read("m.ogive"), learnt.stdout, drawn.stdout)
        };
        let first = outcome("--seed 1 --threads 1");
        assert!(first == outcome("--seed 1 --threads 8"), "{learner:?}");
        assert!(first.2 != outcome("--seed 2").2, "{learner:?}");
    }
}

#[test]
fn writing_over_the_input_is_safe() {
    let (folder, filled) = Learner::Fill.learn(&wave_file(|y| y), "");
    folder.write("new.csv", "x\n1\n2\n");
    let predicted = folder.run("predict m.ogive new.csv --context in.csv");
    folder.run("predict m.ogive new.csv --context in.csv -o new.csv");
    folder.run(&format!("{} -o in.csv", Learner::Fill.call()));
    assert!(folder.read("in.csv") == filled.stdout.as_bytes() && folder.read("new.csv") == predicted.stdout.as_bytes());
}

#[test]
fn a_model_never_replaces_the_data_or_another_result() {
    let folder = Folder::new();
    folder.write("in.csv", wave_file(|y| y));
    for call in [
        "fit in.csv --y y -o ./in.csv",
        "train in.csv --x x --y y -o in.csv",
        "train in.csv --x x --y y --checkpoint ./m -o m",
        "fill in.csv --x x --y y --save in.csv",
        "fill in.csv --x x --y y --save out.csv -o out.csv",
    ] {
        folder.refuses(call, 2, &["named twice"]);
    }
}

#[test]
fn a_reader_that_stops_early_costs_no_file() {
    let folder = Folder::new();
    folder.write("in.csv", wave_file(|y| y));
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut fill = folder.command("fill in.csv --x x --y y --model gp --save m.ogive --plot p.svg");
    assert!(fill.stdout(writer).output().unwrap().status.success());
    assert!(folder.path("m.ogive").exists() && folder.path("p.svg").exists());
}

#[test]
fn standard_input_is_read_in_any_format() {
    let folder = Folder::new();
    folder.run("simulate --prior rbf --points 30 -o in.parquet");
    let mut child = folder.command("fill - --x x --y y --model gp").stdin(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(&folder.read("in.parquet")).unwrap();
    assert_eq!(
        child.wait_with_output().unwrap().stdout,
        folder.run("fill in.parquet --x x --y y --model gp").stdout.as_bytes()
    );
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let (folder, _) = Learner::ExactGp.learn(&wave_file(|y| y), "");
    let mut child = folder.command("sample m.ogive in.csv --samples 1000000").spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 100]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]));
}

#[test]
fn a_wrong_call_exits_with_two_and_every_command_has_an_example() {
    let folder = Folder::new();
    folder.write("in.csv", wave_file(|y| y));
    folder.refuses("fill in.csv --x x --y y -o out.doc", 2, &["cannot write a table as .doc"]);
    folder.refuses("fill in.csv --x x --y y --range wet", 2, &["'wet' is not a range"]);
    folder.refuses("fit in.csv --y y -o nowhere/m.ogive", 1, &["there is no folder nowhere"]);
    let help = folder.run("--help").stdout;
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let commands: Vec<&str> =
        listed.filter_map(|line| line[2..].split(' ').next()).filter(|name| !["", "help"].contains(name)).collect();
    assert!(commands.len() >= 12, "{help}");
    for command in commands {
        assert!(
            folder.run(&format!("{command} --help")).stdout.contains(&format!("\n  ogive {command} ")),
            "{command}"
        );
    }
    assert!(folder.run("completions bash").stdout.contains("--max-gap"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_a_clear_error() {
    let folder = Folder::new();
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    let output = folder.command("simulate --prior rbf").stdout(full).output().unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.code() == Some(1) && message.contains("No space left"), "{message}");

    // A limit on the size of files stops each format partway, as a full disk does.
    for name in ["out.csv", "out.csv.gz", "out.parquet", "out.xlsx"] {
        let before = folder.write(name, "earlier").files();
        let script =
            format!("trap '' XFSZ; ulimit -f 8; exec \"$0\" simulate --prior sawtooth --points 20000 -o {name}");
        let mut shell = Command::new("sh");
        let output =
            shell.args(["-c", &script, env!("CARGO_BIN_EXE_ogive")]).current_dir(folder.path("")).output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(
            output.status.code() == Some(1) && message.starts_with(&format!("error: cannot write {name}")),
            "{message}"
        );
        assert!(message.contains("File too large") && folder.files() == before, "{message}");
    }
}

/// Presses Ctrl-C, and waits for the end. The deadline is generous, because a test may share its machine.
#[cfg(unix)]
fn interrupt(mut child: Child) -> Option<i32> {
    assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success());
    let pressed = Instant::now();
    while child.try_wait().unwrap().is_none() && pressed.elapsed() < Duration::from_secs(20) {
        std::thread::sleep(Duration::from_millis(20));
    }
    child.kill().ok();
    child.wait().unwrap().code()
}

#[cfg(unix)]
#[test]
fn ctrl_c_stops_training_and_writing_and_harms_no_file() {
    let (folder, _) = Learner::ExactGp.learn(&wave_file(|y| y.max(0.0)), "");
    let before = folder.write("out.csv", "earlier").files();
    for call in [
        "fit in.csv --y y --preset paper --steps 100000000 -o m.ogive",
        "train in.csv --x x --y y --steps 100000000 -o m.ogive",
        "fill in.csv --x x --y y --model convcnp --steps 100000000 -o out.csv",
    ] {
        let mut child = folder.command(call).spawn().unwrap();
        // The note on the range shows that the work has begun.
        child.stderr.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        assert_eq!(interrupt(child), Some(130), "{call}");
        assert!(folder.files() == before, "{call}");
    }
    let mut child = folder.command("sample m.ogive in.csv --samples 100000000 -o out.csv").spawn().unwrap();
    let is_writing = || folder.files().iter().any(|file| !file.1.is_empty() && !before.contains(file));
    while !is_writing() && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(5));
    }
    assert_eq!(interrupt(child), Some(130));
    assert!(folder.files() == before);
}
