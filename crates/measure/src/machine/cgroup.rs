//! The memory that Linux's control groups leave to this process, as a container, Slurm or systemd sets them.

use std::fs::read_to_string;
use std::path::Path;

/// The files of one version of the interface.
struct Version {
    /// Below the mount point.
    folder: &'static str,
    /// Past `memory.max` a process is killed, and past `memory.high` it all but stops.
    limits: &'static [&'static str],
    usage: &'static str,
    /// The keys in `memory.stat` of the file cache, which counts as used but is given up on demand.
    cache: [&'static str; 2],
}

const V1: Version = Version {
    folder: "memory",
    limits: &["memory.limit_in_bytes"],
    usage: "memory.usage_in_bytes",
    cache: ["total_active_file", "total_inactive_file"],
};
const V2: Version = Version {
    folder: "",
    limits: &["memory.max", "memory.high"],
    usage: "memory.current",
    cache: ["active_file", "inactive_file"],
};

impl Version {
    fn room_in(&self, group: &Path) -> Option<u64> {
        let number = |file: &str| read_to_string(group.join(file)).ok()?.trim().parse::<u64>().ok();
        let limit = self.limits.iter().filter_map(|file| number(file)).min()?;
        let stat = read_to_string(group.join("memory.stat")).unwrap_or_default();
        let cached = stat.lines().filter_map(|line| line.split_once(' ')).filter(|(key, _)| self.cache.contains(key));
        let cached: u64 = cached.filter_map(|(_, bytes)| bytes.parse::<u64>().ok()).sum();
        Some(limit.saturating_sub(number(self.usage).unwrap_or(0).saturating_sub(cached)))
    }
}

/// The least room in this process's group and those above it. `None` where there are no groups or no limits.
pub fn room_bytes() -> Option<u64> {
    room_under(Path::new("/sys/fs/cgroup"), &read_to_string("/proc/self/cgroup").ok()?)
}

/// A container may show the host's path for its group, and mount that group as the root. The walk ends there too.
fn room_under(mount: &Path, memberships: &str) -> Option<u64> {
    let groups = memberships.lines().filter_map(|line| match line.split_once(':')?.1.split_once(':')? {
        ("", path) => Some((&V2, path)),
        (controllers, path) => controllers.split(',').any(|name| name == "memory").then_some((&V1, path)),
    });
    let rooms = groups.flat_map(|(version, path)| {
        let groups = Path::new(path.trim_start_matches('/')).ancestors();
        groups.filter_map(|group| version.room_in(&mount.join(version.folder).join(group)))
    });
    rooms.min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_room_is_the_tightest_limit_less_what_is_used_apart_from_the_file_cache() {
        let mount = tempfile::tempdir().unwrap();
        let write = |path: &str, text: &str| {
            let path = mount.path().join(path);
            std::fs::create_dir_all(path.parent().unwrap()).and_then(|()| std::fs::write(path, text)).unwrap();
        };
        let room = |memberships| room_under(mount.path(), memberships);
        write("job/step/memory.max", "max\n");
        assert_eq!(room("0::/job/step\n"), None);
        write("job/memory.max", "1000\n");
        write("job/memory.current", "700\n");
        write("job/memory.stat", "anon 400\nactive_file 100\ninactive_file 200\n");
        assert_eq!(room("0::/job/step\n"), Some(600));
        write("job/step/memory.high", "500\n");
        write("job/step/memory.current", "50\n");
        assert_eq!(room("0::/job/step\n"), Some(450));
        write("memory/memory.limit_in_bytes", "90\n");
        write("memory/memory.usage_in_bytes", "95\n");
        assert_eq!(room("5:cpu:/a\n4:memory:/docker/of-the-host\n"), Some(0));
    }
}
