greet:
  - reply: { greeting: "Hello, Ada, whose name has 3 letters!" }
