//! Saving, loading and damaging models of every kind.

use std::panic::{AssertUnwindSafe, catch_unwind};

use ogive::data::{Image, ReadOptions};
use ogive::{Draws, Model, Silent, Table, jobs};
use serde_json::{Value, json};

use crate::harness::{Folder, Noise, csv};
use crate::learners::{LEARNERS, Learner, cell, wave, wave_file};

#[test]
fn a_saved_model_needs_no_training_file_and_a_broken_one_is_refused() {
    for learner in LEARNERS {
        let (folder, _) = learner.learn(&wave_file(|y| y), "");
        let (elsewhere, bytes) = (Folder::new(), folder.read("m.ogive"));
        let call = format!("predict m.ogive new.csv {}", learner.context().replace("in.csv", "seen.csv"));
        for folder in [&folder, &elsewhere] {
            folder.write("m.ogive", &bytes).write("new.csv", "x\n7\n120\n").write("seen.csv", "x,y\n5,1\n9,2\n");
        }
        let before = folder.run(&call).stdout;
        drop(folder);
        assert_eq!(elsewhere.run(&call).stdout, before);
        elsewhere.write("m.ogive", &bytes[..bytes.len() - 1]).refuses(&call, 1, &["m.ogive", "cut short"]);
        elsewhere.write("m.ogive", rewritten(&bytes, |envelope| envelope["format"] = json!(99)));
        elsewhere.refuses("info m.ogive", 1, &["format 99", "Upgrade"]);
    }
}

/// Where the arrays start, after the header's length and the header.
fn arrays_start(bytes: &[u8]) -> usize {
    8 + u64::from_le_bytes(bytes[..8].try_into().unwrap()) as usize
}

fn envelope_and_header(bytes: &[u8]) -> (Value, Value) {
    let header: Value = serde_json::from_slice(&bytes[8..arrays_start(bytes)]).unwrap();
    (serde_json::from_str(header["__metadata__"]["ogive"].as_str().unwrap()).unwrap(), header)
}

/// The file with another description, and a checksum that agrees with it.
fn rewritten(bytes: &[u8], change: impl FnOnce(&mut Value)) -> Vec<u8> {
    let ((mut envelope, mut header), data) = (envelope_and_header(bytes), &bytes[arrays_start(bytes)..]);
    change(&mut envelope);
    let mut arrays: Vec<_> = header.as_object().unwrap().iter().filter(|(name, _)| *name != "__metadata__").collect();
    arrays.sort_by_key(|(name, _)| *name);
    let mut checksum = crc32fast::Hasher::new();
    checksum.update(envelope["model"].to_string().as_bytes());
    for (_, array) in arrays {
        let [start, end] = [0, 1].map(|at| array["data_offsets"][at].as_u64().unwrap() as usize);
        checksum.update(&data[start..end]);
    }
    envelope["crc32"] = checksum.finalize().into();
    header["__metadata__"]["ogive"] = envelope.to_string().into();
    let header = header.to_string();
    [&(header.len() as u64).to_le_bytes(), header.as_bytes(), data].concat()
}

/// The path to each number and list, through only the first entry of any list.
fn places(value: &Value, path: &str, found: &mut Vec<String>) {
    match value {
        Value::Object(fields) => {
            fields.iter().for_each(|(name, value)| places(value, &format!("{path}/{name}"), found))
        }
        Value::Array(items) => {
            found.push(path.to_owned());
            items.iter().take(1).for_each(|first| places(first, &format!("{path}/0"), found));
        }
        Value::Number(_) => found.push(path.to_owned()),
        _ => {}
    }
}

fn wrong_values(value: &Value) -> Vec<Value> {
    match (value, value.as_u64()) {
        (Value::Array(items), _) => vec![json!([]), json!(items.iter().chain(items.first()).collect::<Vec<_>>())],
        (_, Some(whole)) => vec![json!(0), json!(whole.saturating_add(1)), json!(4_000_000_000u64), json!(u64::MAX)],
        _ => vec![json!(0.0), json!(-1.0), json!(1e300)],
    }
}

/// Loads a model and uses it. Any step may fail.
fn exercise(bytes: &[u8], table: &Table) -> ogive::Result<()> {
    let model = Model::from_bytes("m.ogive", bytes)?;
    jobs::info(&model);
    if model.for_images().is_ok() {
        let mask = Image::new([2, 2], 1, vec![0, 0, 0, u16::MAX], false)?;
        return jobs::inpaint(&model, &mask, &mask, &Silent).map(drop);
    }
    let posterior = model.posterior((!model.schema().x.is_empty()).then_some(table), &Silent)?;
    let few = table.select(&[0, 7]);
    jobs::predict(model.schema(), &*posterior, few.clone(), &Default::default(), &Silent)?;
    posterior.sample(&model.schema().inputs(&few)?, Draws { count: 1, noiseless: false, seed: 0 }).map(drop)
}

#[test]
fn a_damaged_model_of_any_kind_gives_an_error_or_an_answer_and_never_a_panic() {
    let folder = Folder::new();
    let y = |row: usize| cell(wave(row / 2).map(|y| (y + (row % 2) as f64).max(0.0)));
    folder.write(
        "in.csv",
        csv("g,x,c,y", 120, |row| format!("{},{},{},{}", ["a", "b"][row % 2], row / 2, row % 7, y(row))),
    );
    Image::new([8, 8], 1, (0..64).map(|at| at * 1000).collect(), false).unwrap().save(&folder.path("in.png")).unwrap();
    let table = Table::read(&folder.path("in.csv"), &ReadOptions::default()).unwrap().select(&Vec::from_iter(0..16));
    let series = "in.csv --x x --y y --group g --covariates c --steps 2";
    let mut calls = vec![
        format!("fill {series} --model convcnp --save m.ogive"),
        "train --images in.png --steps 1 --batch-size 1 -o m.ogive".into(),
        Learner::ExactGp.call().into(),
    ];
    calls.extend(["cnp", "attncnp", "convcnp"].map(|model| format!("train {series} --model {model} -o m.ogive")));
    calls.extend(
        ["sip", "sip-bnn", "vip", "fbnn", "vi", "aadm"]
            .map(|model| format!("fit in.csv --y y --model {model} --steps 2 -o m.ogive")),
    );
    let (mut noise, mut panics) = (Noise(13), Vec::new());
    for call in calls {
        folder.run(&call);
        let bytes = folder.read("m.ogive");
        exercise(&rewritten(&bytes, |_| {}), &table).unwrap();
        for trial in 0..60 {
            let within = [8, arrays_start(&bytes), bytes.len()][trial % 3];
            let (mut damaged, at) = (bytes.clone(), (noise.uniform() * within as f64) as usize);
            damaged[at] ^= 1 << (trial % 8);
            let loaded = Model::from_bytes("m.ogive", &damaged).and_then(|model| model.to_bytes());
            assert!(loaded.is_err() || loaded.unwrap() == bytes, "{call}: a change at byte {at} went unseen");
            assert!(Model::from_bytes("m.ogive", &bytes[..at]).is_err());
        }
        // A checksum stops accidents, but not a file that was edited.
        let (envelope, mut paths) = (envelope_and_header(&bytes).0, Vec::new());
        places(&envelope["model"], "/model", &mut paths);
        for path in paths {
            for wrong in wrong_values(envelope.pointer(&path).unwrap()) {
                let edited = rewritten(&bytes, |envelope| *envelope.pointer_mut(&path).unwrap() = wrong.clone());
                if catch_unwind(AssertUnwindSafe(|| exercise(&edited, &table))).is_err() {
                    panics.push(format!("{call}: {path} = {:.40}", wrong.to_string()));
                }
            }
        }
    }
    assert!(panics.is_empty(), "{}", panics.join("\n"));
}
