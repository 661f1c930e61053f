"""Divides two seconds between two functions, and prints the share of the larger."""

import json
import os
import time


def spin(count: int) -> float:
    began = time.process_time()
    for number in range(count):
        number *= number
    return time.process_time() - began


def large() -> float:
    return spin(30000)


def small() -> float:
    return spin(10000)


def main() -> None:
    in_large = in_small = 0.0
    while in_large + in_small < 2:
        in_large += large()
        in_small += small()
    print(json.dumps({"pid": os.getpid(), "large": 100 * in_large / time.process_time()}))


main()
