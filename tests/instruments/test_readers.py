from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchproof.errors import UnreadableResults
from benchproof.instruments import cachegrind, energy, rerun
from benchproof.instruments.coz_profile import busiest_lines, curves
from benchproof.instruments.perf_record import read_script, stitched
from benchproof.instruments.perf_stat import parse_stat
from benchproof.instruments.tracy import parse_zones
from benchproof.runtimes.python.probing import read_stacks


def test_real_perf_stat_files(shared):
    hybrid, multiplexed = (
        parse_stat((shared / "samples/perf-stat" / name).read_text())
        for name in ("hybrid.csv", "multiplexed.csv")
    )
    assert hybrid["instructions"] == (9222630 + 1256594, 100) and len(hybrid) == 8
    assert (multiplexed["instructions"], multiplexed["page-faults"]) == (
        (319218186844, 85),
        (1097, 100),
    )


def test_what_perf_cannot_count_is_no_zero():
    counts = parse_stat(
        "# started\n<not supported>,,cycles,0,100.00,,\n5,,faults,900,100.00,,\n"
        "80,,cpu_core/instructions/u,1,75.00,,\n40,,cpu_atom/instructions/u,1,25.00,,\n"
        "7,,cpu_core/branches/,1,100.00,,\n<not counted>,,cpu_atom/branches/,0,0.00,,\n"
        "12.5,Joules,power/energy-pkg/,1,100.00,,\n"
    )
    assert {event: count.value for event, count in counts.items()} == {
        "faults": 5,
        "instructions": 70,
        "branches": 7,
        "power/energy-pkg/": 12.5,
    }


def test_energy_from_the_kernel_s_layout(tmp_path):
    names = {"intel-rapl:0": "package-0", "intel-rapl:0:0": "core", "intel-rapl:1": "psys"}
    for zone, name in (names | {"intel-rapl-mmio:0": "package-0"}).items():
        (tmp_path / "class/powercap" / zone).mkdir(parents=True)
        (tmp_path / "class/powercap" / zone / "name").write_text(f"{name}\n")
    assert [zone.name for zone in energy.packages(tmp_path)] == ["intel-rapl:0"]
    assert (energy.used(10, 30, 99), energy.used(90, 5, 99)) == (20, 15)
    old, new = [energy.Draw(9, 1), energy.Draw(11, 1)], [energy.Draw(30, 2)] * 2
    found = energy.shift("w", "e", old, new)
    assert (found.energy_percent_change, found.candidate_watts) == (200, 15)
    assert found.baseline_energy_range_percent == 20 and energy.shift("w", "e", old, old) is None


def experiment(speedup, duration, point="throughput-point\tname=p\tdelta=10"):
    return (
        f"experiment\tselected=a.c:3\tspeedup={speedup}\tduration={duration}"
        f"\tselected-samples=5\n{point}\n"
    )


@pytest.mark.parametrize(
    ("runs", "status", "gain"),
    [
        ([(0, 100)], "point_only", 0),
        ([(0, 100), (0, 100), (0.5, 60)], "unreplicated_curve", 0.4),
        ([(0, 90), (0, 110), (0.5, 50), (0.5, 70)], "within_run_repeated_curve", 0.4),
    ],
)
def test_coz_curves_and_their_support(runs, status, gain):
    [result] = curves("".join(experiment(*run) for run in runs), "f", "w")
    assert (result.support.status, result.file, result.line) == (status, "a.c", 3)
    assert (result.max_program_speedup, result.slope) == pytest.approx((gain, 2 * gain))
    assert result.total_selected_samples == 5 * result.support.experiment_count == 5 * len(runs)


def test_coz_latency_and_damage():
    point = "latency-point\tname=p\tarrivals=10\tdepartures=10\tdifference={}"
    [result] = curves(
        experiment(0, 100, point.format(4)) + experiment(0.5, 100, point.format(1)), "f", "w"
    )
    assert (result.kind, result.max_program_speedup) == ("latency", 0.75)
    with pytest.raises(UnreadableResults, match="f:3"):
        curves(experiment(0, 100) + "experiment\tselected=a.c:3\tspee", "f", "w")


def test_real_coz_and_tracy_files(shared):
    for name, experiments in (("ferret", 335), ("rust-throughput", 105)):
        text = (shared / f"samples/coz/{name}.coz").read_text()
        visited = experiments - text.count("delta=0\n")
        assert sum(r.support.experiment_count for r in curves(text, name, "w")) == visited
    zones = parse_zones((shared / "samples/tracy/zones.csv").read_text(), "f")
    assert zones["engine.rt.publish_trace (engine.rs)"] == (279310, 2369)


def test_both_of_tracy_s_layouts_give_the_same_zones():
    summary = (
        "name;src_file;src_line;total_ns;total_perc;counts;mean_ns;min_ns;max_ns;std_ns\n"
        "f<a; b>;/x/a.c;3;30;1e-3;2;15;10;20;7.0\n"
    )
    events = (
        "name,src_file,src_line,ns_since_start,exec_time_ns,thread,value\nf<a; "
        "b>,/y/a.c,9,0,10,1,\nf<a; b>,/y/a.c,9,50,20,1,x\n"
    )
    assert parse_zones(summary, "f") == parse_zones(events, "f") == {"f<a; b> (a.c)": (30, 2)}
    with pytest.raises(UnreadableResults, match="f:2"):
        parse_zones(summary[:-12], "f")


@given(
    st.lists(
        st.sampled_from(
            [*experiment(0.5, 9).split("\t"), "\t", "\n", "=", ",", "1", "nan", '{"type":[]}']
        )
    ).map("".join)
)
def test_no_text_gives_a_traceback(text):
    assert isinstance(parse_stat(text), dict)
    for read in (
        lambda: curves(text, "f", "w"),
        lambda: parse_zones(f"name,src_file,src_line,{text}", "f"),
    ):
        try:
            read()
        except UnreadableResults as error:
            assert str(error).startswith("f")


def test_perf_s_stacks_with_an_inlined_frame_a_sleep_and_a_failed_unwind():
    def sample(time, event, *frames):
        return f"7 {time}: {event}/period=1/: \n" + "".join(f"\t {frame}\n" for frame in frames)

    library, main = "a0 __nanosleep (/lib/libc.so.6)", "10 main (/side/app)"
    text = sample(1, "cpu-clock", library, "10 ns::nap<int>(int) (inlined)", main)
    text += sample(2, "context-switches", "ff schedule ([kernel.kallsyms])", library)
    text += "7 2.0: PERF_RECORD_SWITCH OUT\n7 2.5: PERF_RECORD_SWITCH IN\n"
    text += "7 3.0: PERF_RECORD_SWITCH OUT preempt\n7 9.0: PERF_RECORD_SWITCH IN\n"
    read = read_script(text, Path("/side"), repeats=2)
    [whole] = stitched([read], read)
    assert {" ".join(f.name + "*" * f.own for f in stack): t for stack, t in whole.items()} == {
        "main* nap* __nanosleep": 250_000,
        "main* nap* __nanosleep [asleep]": 250_000_000,
    }


@pytest.mark.parametrize(
    "text",
    [
        experiment(1e-200, 100),
        experiment(0, 5e-324),
        experiment(0, 100).replace("samples=5", "samples=1e999"),
        '{"type":"experiment","selected":"\\ud800","speedup":0,"duration":1}',
        '{"type":"experiment","selected":"a","speedup":0,"duration":1' + "0" * 400 + "}",
    ],
    ids=range(5),
)
def test_coz_refuses_what_it_could_not_compute_with_or_store(text):
    with pytest.raises(UnreadableResults, match="f:1: this experiment"):
        curves(text, "f", "w")


def test_coz_passes_over_what_is_no_line_or_count():
    counts = {"a": "9" * 5000, "b": "\N{SUPERSCRIPT TWO}", "c": "7"}
    text = "".join(f"samples\tlocation={line}\tcount={count}\n" for line, count in counts.items())
    assert busiest_lines(text) == ["c"]
    assert curves(experiment(0, 100).replace(":3", ":" + "9" * 5000), "f", "w")[0].line == 0


@pytest.mark.parametrize(
    ("titles", "row", "message"),
    [
        (",total_ns,counts", "f,a.c,3," + "9" * 21 + ",1", "f:2: this zone"),
        (",total_ns,counts", "f,a.c,3,1," + "9" * 5000, "f:2: this zone"),
        (",total_ns,counts" + ",x" * 96, "", "f:1: more than the limit of 100 columns"),
    ],
    ids=range(3),
)
def test_tracy_s_limits(titles, row, message):
    with pytest.raises(UnreadableResults, match=message):
        parse_zones(f"name,src_file,src_line{titles}\n{row}", "f")


def test_tracy_s_separator_is_no_part_of_a_number():
    header = "name.src_file.src_line.total_ns.counts" + ".x" * 40
    with pytest.raises(UnreadableResults, match="f: no line names the columns"):
        parse_zones(f"{header}\nf.a{'.1' * 99}!", "f")


@pytest.mark.parametrize(
    "line", ["9" * 400 + ",,a,1,100", "5,,a,1,nan", "5,%,%,%,%,%"], ids=range(3)
)
def test_perf_stat_passes_over_what_is_no_count(line):
    assert parse_stat(f"{line}\n5,,b,1,100") == {"b": (5, 100)}


@pytest.mark.parametrize("woken", ["1.0", "2.0"])
def test_perf_script_with_a_garbled_time_and_a_sleep_that_takes_none(woken):
    text = "7 .: x\n7 1: context-switches\n\t 10 main (/side/app)\n"
    text += f"7 2.0: PERF_RECORD_SWITCH OUT\n7 {woken}: PERF_RECORD_SWITCH IN\n"
    assert read_script(text, Path("/side"), 1) == {}


def test_perf_script_s_work_grows_only_as_its_input_does():
    symbols = ["f" + "<" * 20_000 + ">" * 20_000, "f" + ".cold" * 100_000 + "x", *["g"] * 100_000]
    text = "7 1: cpu-clock\n" + "".join(f"\t 10 {symbol} (/lib/c.so)\n" for symbol in symbols)
    [stack] = read_script(text.replace("\n", "\n\t 10" + " (" * 500_000 + "\n", 1), Path("/"), 1)
    assert len(stack) == 2047


def test_stacks_that_are_cut_short(tmp_path):
    (tmp_path / "1.stacks").write_bytes(b"(\x02\x00")
    with pytest.raises(UnreadableResults, match=r"1\.stacks: these stacks are cut short"):
        read_stacks(None, {"candidate": tmp_path})


def test_of_a_huge_output_only_cachegrind_s_end_is_read(tmp_path):
    with (tmp_path / "1.out").open("wb") as file:
        file.seek(2**31)
        file.write(b"\nsummary: 42\n")
    assert cachegrind.total(tmp_path) == 42
    with pytest.raises(UnreadableResults, match=r"1\.out: larger than the limit of 2048 MiB"):
        rerun.read_output(tmp_path / "1.out")
