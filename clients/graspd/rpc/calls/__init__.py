"""Each call's request and answer, written once for the blocking client and the asyncio one."""
