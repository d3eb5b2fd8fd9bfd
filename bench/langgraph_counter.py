"""Takes STEPS durable steps in LangGraph, in the working directory, and prints the seconds that they took."""

import sqlite3
import sys
import time
from typing import TypedDict

from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import END, START, StateGraph

STEPS = int(sys.argv[1])


class Count(TypedDict):
    taken: int


graph = StateGraph(Count)
graph.add_node("step", lambda count: {"taken": count["taken"] + 1})
graph.add_edge(START, "step")
graph.add_conditional_edges("step", lambda count: "step" if count["taken"] < STEPS else END)

saver = SqliteSaver(sqlite3.connect("langgraph.sqlite", check_same_thread=False))
saver.setup()
counter = graph.compile(checkpointer=saver)
config = {"configurable": {"thread_id": "bench"}, "recursion_limit": STEPS + 1}

began = time.perf_counter()
count = counter.invoke({"taken": 0}, config, durability="sync")
seconds = time.perf_counter() - began
assert count["taken"] == STEPS
print(seconds)
