//! Lists every device, and prints the same greeting from each, one character per thread.

use gpu_algos::prelude::*;

const GREETING: &str = "Hello from every thread, in order!\n";

fn main() {
    for device in Device::all() {
        let greet = |thread: Thread| {
            if let Some(&byte) = GREETING.as_bytes().get(thread.index_1d()) {
                dprintf!("%c", byte);
            }
        };
        let printed = device.scope(|| gpu_algos::capture(|| Grid::covering(GREETING.len(), 8).launch(greet)));
        assert_eq!(printed, GREETING);
        print!("{device:9} {:24} {printed}", device.info().name);
    }
}
