"""Prints labelled prompts for the sample's functions, each a request inside a message of about 300 words.

    python benchmarks/long_messages.py > long.jsonl && app eval long.jsonl -f data/input/functions_definition.json

The requests and their labels are model-labelled.
"""

import json
import random

CHATTER = """Thanks again for all your help last week, it made a real difference to the whole team.
The workshop ran longer than we had planned, mostly because everybody had questions about the new process.
My sister has finally finished painting her hallway, and she says that she will never do it again.
We talked for a while about whether the old catalogue should be reprinted, without coming to any decision.
I have started reading that novel you recommended, although I keep falling asleep after a few pages.
The train was crowded this morning, so I stood by the door and listened to a programme about beekeeping.
Our neighbours have adopted a very loud parrot, which has already learned to imitate the doorbell.
Nobody could remember who had borrowed the projector, and in the end it turned up behind the curtain.
The quarterly numbers look better than we feared, though the auditors have not yet had their say.
I tried the soup recipe with lentils instead of beans, and I think that I prefer it that way.
The choir is rehearsing twice a week now, because the concert is much closer than anyone realised.
There was a long discussion about the colour of the new logo, which I will spare you.
My bicycle needs a new chain, and I have been putting that off since the start of autumn.
The children have built a fort out of cushions and are refusing to let anybody in.
Apparently the library is extending its opening hours, which is good news for the students.
I am still not sure what to make of the proposal, but I promised to think it over.
The hedge has grown so much that the postman has begun to complain about it.
It was good to see everyone at the reunion, even if half of them had changed beyond recognition.""".splitlines()
REQUESTS = [
    ("Could you get me the weather forecast for Trieste?", "get_weather", {"city": "Trieste"}),
    ("Please set the bedroom to 18 degrees.", "set_thermostat", {"room": "bedroom", "degrees": 18.0}),
    (
        'Email kim@example.org with the subject "Minutes".',
        "send_email",
        {"to": "kim@example.org", "subject": "Minutes"},
    ),
    ("Book a table at Luigi for 5 guests.", "book_table", {"restaurant": "Luigi", "guests": 5}),
    ("Move /tmp/plan.pdf to /srv/done.", "move_file", {"source": "/tmp/plan.pdf", "destination": "/srv/done"}),
]

for seed, (request, name, parameters) in enumerate(REQUESTS):
    for place in (0, len(CHATTER) // 2, len(CHATTER)):
        lines = random.Random(seed).sample(CHATTER, len(CHATTER))
        lines.insert(place, request)
        print(json.dumps({"prompt": " ".join(lines), "name": name, "parameters": parameters}))
