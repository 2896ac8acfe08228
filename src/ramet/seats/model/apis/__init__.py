"""OpenAI's Chat Completions and Responses APIs and Anthropic's Messages API, on their makers' SDKs.

A library over the SDKs would leave most of this code in place. Ramet must know whether to wait for a fault, fail one
call or retire the seat, and must count every billed token. pydantic-ai 2.85 takes a request that can never fit a rate
limit for a passing limit, takes one flagged prompt for a bad key, misses reasoning tokens that only the total shows,
and cannot read a server that does not stream. LiteLLM brings 25 more packages, and any-llm needs a much older
Anthropic SDK. The SDKs themselves sign in to Bedrock, Vertex and Azure.
"""
