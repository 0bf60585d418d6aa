import os

import aep

aep.instrument(server_url=os.environ["AEP_SERVER"], api_key=os.environ["AEP_API_KEY"])
