# SPDX-License-Identifier: MIT
"""The tests' hands in the guest: it calls the functions that the host sends, one at a time.

A request is a pickled (function, arguments, options, keep), and its reply is (result, exception).
With `keep` the result stays here, and the reply is its number in `kept`, which later requests can
use in its place.
"""

import glob
import os
import pickle

kept = []


class Unpickler(pickle.Unpickler):
    def persistent_load(self, number):
        return kept[number]


def serve(requests, replies):
    while True:
        function, arguments, options, keep = Unpickler(requests).load()
        try:
            result = function(*arguments, **options)
            if keep:
                kept.append(result)
                result = len(kept) - 1
            reply = pickle.dumps((result, None))
        except Exception as exception:
            reply = pickle.dumps((None, exception))
        replies.write(reply)
        replies.flush()


port = os.open(glob.glob("/dev/vport*")[0], os.O_RDWR)
serve(open(port, "rb"), open(port, "wb"))
