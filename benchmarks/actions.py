"""Images labelled per action by a simulated user of the web page, and how many are right."""

import uuid

from common import arguments, labelled

from simulators.page_user import Policy, simulate

TASKS = ["plankton", "corel5k", "cards:suit", "cards:rank", "wang"]
TARGET = 0.95


def line(title, score):
    return (
        f"{title:22} {score.images:6} {score.actions:7} {score.labelled:8} {score.share:6.1%} "
        f"{score.precision:9.1%} {score.per_action:10.1f}"
    )


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--tasks", nargs="+", default=TASKS, choices=TASKS)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0], help="of the first clusters")
    parser.add_argument("--passes", action="store_true", help="also the score after each pass")
    parser.add_argument(
        "--least-share",
        type=float,
        default=Policy().least_share,
        help="go on until at least this share is labelled",
    )
    args = parser.parse_args()
    print(f"{'':22} images actions labelled  share precision per action")
    for task in args.tasks:
        library, classes = labelled(args, task)
        for seed in args.seeds:
            # No k: the user does not know how many classes there are.
            grouping = library.cluster(name=uuid.uuid4().hex, seed=seed)
            scores, actions = simulate(grouping, classes, Policy(least_share=args.least_share))
            notes = [f"{count} {kind}" for kind, count in actions.items()]
            notes += [] if scores[-1].precision >= TARGET else [f"under {TARGET:.0%}"]
            print(line(f"{task}, seed {seed}", scores[-1]), "", ", ".join(notes), flush=True)
            for number, score in enumerate(scores if args.passes else [], 1):
                print(line(f"  pass {number}", score))
