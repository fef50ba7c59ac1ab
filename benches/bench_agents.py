"""Agents and planners: reward, error and regret. Also redraws docs/agents-samples.svg."""

from common import ROOT, build, duration, library, ours, output_of, print_table


def with_error(mean: float, error: float) -> str:
    if mean >= 1e6:
        return f"{mean / 1e6:.2f} ± {error / 1e6:.2f} million"
    return f"{mean:,.0f} ± {error:,.0f}" if mean >= 1000 else f"{mean:.1f} ± {error:.1f}"


def tick_seconds() -> list[float]:
    """A tick of Q-learning through the C API, and of the plain C baseline."""
    program = build("q_learning.c", "-O2", f"-I{ROOT}/ffi-tests/c/agents", *library())
    return [float(seconds) for seconds in output_of(program).split()]


def main() -> None:
    own, plain = tick_seconds()
    print_table(
        "Q-learning: act and observe, 4 actions",
        ["Surmise", "Plain C, with no masks, checks or record", "Ratio"],
        [[duration(own), duration(plain), f"{plain / own:.2f}×"]],
    )
    rewards = ours("agents", "exploration")
    print_table(
        "Total reward in 5,000 steps",
        ["Agent", "RiverSwim", "SixArms", "Lock of 20"],
        ([name, *(with_error(*cell) for cell in row)] for name, row in rewards.items()),
    )
    scores = ours("agents", "untuned")
    print_table(
        "MBIE-EB with its standard setting",
        ["Problem", "Told the range of rewards", "Not told"],
        ([name, *(with_error(*cell) for cell in row)] for name, row in scores.items()),
    )
    errors = ours("agents", "samples", ROOT / "docs" / "agents-samples.svg")
    print_table(
        "Largest error in Q",
        ["Samples a pair", *(f"{samples:,.0f}" for samples, _ in errors["model-based"])],
        ([name, *(f"{error:.2g}" for _, error in row)] for name, row in errors.items()),
    )
    print_table(
        "Samples a pair for an error of 0.05",
        ["States", "Samples"],
        ([states, f"{samples:.0f}"] for states, samples in ours("agents", "scaling")),
    )
    print_table(
        "Mountain Car", ["Steps in episodes 401-500"], [[with_error(*ours("agents", "car"))]]
    )
    regrets = ours("agents", "regret")
    print_table(
        "Regret on the inventory problem",
        ["Planner", "Regret"],
        ([name, f"{mean:.5f} ± {error:.5f}"] for name, (mean, error) in regrets.items()),
    )


if __name__ == "__main__":
    main()
