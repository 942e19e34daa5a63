//! `cargo gpu-algos devices`

use anyhow::Result;
use gpu_algos::Device;
use std::io::Write;

pub fn run() -> Result<()> {
    let mut stdout = std::io::stdout();
    for device in Device::all() {
        let info = device.info();
        let format_version = |(major, minor)| format!("{major}.{minor}");
        let properties = [
            ("memory", info.memory_bytes.map(|bytes| format!("{} MiB", bytes >> 20))),
            ("compute units", Some(info.compute_units.to_string())),
            ("clock", info.clock_mhz.map(|mhz| format!("{mhz} MHz"))),
            (
                "shared memory",
                info.shared_bytes_per_block.map(|bytes| format!("{} KiB per block", bytes >> 10)),
            ),
            ("compute capability", info.compute_capability.map(format_version)),
            ("driver", info.driver_version.map(|driver| format!("CUDA {}", format_version(driver)))),
        ];
        writeln!(stdout, "{device}: {}", info.name)?;
        for (label, property) in properties {
            if let Some(property) = property {
                writeln!(stdout, "  {label:20}{property}")?;
            }
        }
    }
    if let Err(error) = Device::try_cuda(0) {
        eprintln!("{error}");
    }
    Ok(())
}
