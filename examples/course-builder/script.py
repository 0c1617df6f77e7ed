"""Stands in for a model. Whatever the topic, it writes about lists, and leaves one bracket open."""

import json

CODE = {
    "Making a list": "primes = [2, 3, 5]",
    "Slicing": "first_two = primes[:2",
    "Comprehensions": "squares = [n * n for n in primes]",
}


def reply(request):
    job, prompt = request["system"].split()[0], request["messages"][0]["text"]
    if job == "Outline":
        return {"title": "Python lists (scripted)", "chapters": list(CODE)}
    if job == "Write":
        return f"Try this:\n\n```python\n{CODE[prompt.rpartition(': ')[2]]}\n```"
    return json.loads(prompt)["text"].replace("[:2\n", "[:2]\n")
